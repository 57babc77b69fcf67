# As berth is shipped, and so that the tests and the binary that they run share their packages.
export CGO_ENABLED = 0

# Test binaries get a network and a temporary folder of their own, where the machine allows.
# Vetting is left to "make lint".
GOTEST = go test -vet off -exec '$(CURDIR)/fixtures/isolated $(CURDIR)/fixtures/in-memory' -timeout 60m

.PHONY: build dist install-test test thorough versions quick race simulated chaos fuzz lint bench

build:
	go build -trimpath -o berth ./cmd/berth

UNITS = ./cmd/... ./launchspec/... ./sidecar/... ./supervisor/... ./fixtures/internal/... ./fixtures/versions

# Everything, on the pinned agent CLIs too. The tests that run agents use every
# core by themselves, so their packages go one at a time.
test:
	fixtures/fetch-agents
	$(GOTEST) -count 1 $(UNITS)
	$(GOTEST) -p 1 -count 1 ./fixtures/conformance ./fixtures/contract

# The contract tests, with the scenarios on real agents whose paths another test takes too,
# and those that wait for minutes.
thorough:
	fixtures/fetch-agents
	$(GOTEST) -count 1 ./fixtures/contract -args -thorough

# "berth doctor --deep" on the oldest, the pinned and the newest release of each agent, and the README's table from
# that. AGENTS="claude codex" runs only those. From its own folder, a test's output is not held back.
versions: build
	fixtures/fetch-agents claude codex pi
	cd fixtures/versions && go test -vet off -timeout 2h -run AsDeclared -berth '$(CURDIR)/berth' -agents '$(AGENTS)'

# The unit tests, and a few contract tests on the simulator: every launch path, and every stored format.
SAMPLE = EveryPathKeepsTheContract$$|Opens?Whole$$
quick:
	$(GOTEST) -short $(UNITS)
	$(GOTEST) -short -run '$(SAMPLE)' ./fixtures/contract

# The same under the race detector, which needs cgo, and with their files on the real disk.
race: export GORACE = atexit_sleep_ms=0
race:
	CGO_ENABLED=1 go test -vet off -exec $(CURDIR)/fixtures/isolated -short -race -count 1 $(UNITS)
	CGO_ENABLED=1 go test -vet off -exec $(CURDIR)/fixtures/isolated -short -race -count 1 -run '$(SAMPLE)' ./fixtures/contract

# Everything but the real agent CLIs.
simulated:
	$(GOTEST) -short -p 1 -count 1 ./...

# A kill at every step of every change, and then 1,000 seeded faults.
FAULTS = 1000
SEED = 1
chaos:
	$(GOTEST) -timeout 3h -count 1 -parallel 20 -v -run '^TestCrash' ./fixtures/contract \
		-args -every 1 -faults $(FAULTS) -seed $(SEED)

# The other system's code is never run here, so it is compiled without optimising.
OTHER_OS = $(filter-out $(shell go env GOHOSTOS),linux darwin)
CHECK = golangci-lint run ./... && go vet ./... && go build ./...
lint:
	@unformatted=$$(gofmt -l cmd fixtures launchspec sidecar supervisor); \
		test -z "$$unformatted" || { echo "not gofmt-ed: $$unformatted"; exit 1; }
	$(CHECK)
	export GOOS=$(OTHER_OS) GOFLAGS="'-gcflags=all=-N -l -dwarf=false'"; $(CHECK)

# Static archives for Linux and macOS, with checksums, in dist/. PLATFORMS=linux-arm64 builds only that one.
dist:
	packaging/dist dist $(PLATFORMS)

# An archive, and "go install" in a clone of HEAD, each run by a user who is not root.
install-test:
	fixtures/fetch-agents claude
	$(GOTEST) -tags install -count 1 -run ForANewUser ./fixtures/contract

# Each fuzz target in turn. An input that fails is saved beside its test.
FUZZ = Fuzz
FUZZTIME = 20s
fuzz:
	@grep -r --include '*_test.go' '^func Fuzz' cmd launchspec sidecar supervisor | \
		sed -n '/func $(FUZZ)/s|^\(.*\)/[^/]*:func \([A-Za-z]*\).*|\1 \2|p' | \
		while read -r package target; do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s "./$$package" || exit 1; \
		done

# berth beside tmux and a bare relay; docs/internals/performance.md has the method.
bench: build
	fixtures/fetch-bench
	fixtures/fetch-agents
	go run -exec $(CURDIR)/fixtures/isolated ./fixtures/bench -berth ./berth
