.PHONY: test-examples lint-examples

# The example is a module of its own, which ./... does not reach.
test: test-examples
lint: lint-examples

test-examples:
	cd examples/composed && go test ./...

lint-examples:
	cd examples/composed && go vet ./... && go run $(GOLANGCI_LINT) run
