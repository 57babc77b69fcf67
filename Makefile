# Test binaries run in a network namespace of their own, where the machine allows.
GOTEST = go test -exec '$(CURDIR)/fixtures/isolated' -timeout 30m

.PHONY: build test quick lint bench

build:
	CGO_ENABLED=0 go build -trimpath -o berth ./cmd/berth

# Everything, on the pinned agent CLIs too. One package at a time, since the
# contract tests use every core by themselves.
test:
	fixtures/fetch-agents
	$(GOTEST) -p 1 -count 1 ./...

# Everything but the real agent CLIs.
quick:
	$(GOTEST) -short ./...

lint:
	@unformatted=$$(gofmt -l cmd fixtures launchspec sidecar supervisor); \
		test -z "$$unformatted" || { echo "not gofmt-ed: $$unformatted"; exit 1; }
	for os in linux darwin; do \
		export GOOS=$$os CGO_ENABLED=0; \
		golangci-lint run ./... && go vet ./... && go build ./... || exit 1; \
	done

# berth beside tmux and a bare relay; docs/performance.md has the method.
bench: build
	fixtures/fetch-bench
	go run ./fixtures/bench -berth ./berth
