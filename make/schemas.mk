.PHONY: schemas

schemas: ## Write schemas/ from the keys that the loader declares
	go run ./cmd/tieout schema --write schemas
