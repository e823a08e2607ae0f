.PHONY: install dist test-install

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
DIST_FLAGS = -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
DIST_NAME = tieout-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

install: ## Put tieout in PREFIX/bin, or without PREFIX where go install does
	$(if $(PREFIX),GOBIN='$(abspath $(PREFIX))/bin') go install -ldflags '-X main.version=$(VERSION)' ./cmd/tieout

dist: ## Write an archive for this platform and its checksum in dist/
	rm -rf dist
	go build $(DIST_FLAGS) -o dist/$(DIST_NAME)/tieout ./cmd/tieout
	cp -R docs $(wildcard README.md CHANGELOG.md LICENSE*) dist/$(DIST_NAME)/
	cd dist && tar -czf $(DIST_NAME).tar.gz $(DIST_NAME) && rm -r $(DIST_NAME) && shasum -a 256 *.tar.gz > SHA256SUMS

test-install: dist ## Install from the archive and from a clone of HEAD, and build a project with each
	.ci/test-install $(VERSION)
