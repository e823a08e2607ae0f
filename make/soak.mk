.PHONY: soak

soak: ## Kill the binary at every durable step, then at random instants: KILLS times in all
	TIEOUT_KILLS=$(or $(KILLS),1000) go test ./cmd/tieout -run '^TestCrash$$' -count 1 -timeout 2h -v
