SQLC_VERSION  := v1.31.1
TEMPL_VERSION := v0.3.1118
LINT_VERSION  := v2.12.2
AXE_VERSION   := 4.14.1
MINIO_VERSION := 2025.01.20.14.49.07

CLAUDE_VERSION := 2.1.328
CODEX_VERSION  := 0.169.0
GEMINI_VERSION := 0.72.0

# A tool on PATH is used as it is. Any other is built by go run, slowly the first time.
tool = $(or $(shell command -v $(1)),go run $(2))
SQLC   ?= $(call tool,sqlc,github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION))
TEMPL  ?= $(call tool,templ,github.com/a-h/templ/cmd/templ@$(TEMPL_VERSION))
LINTER ?= $(call tool,golangci-lint,github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION))

# With -trimpath, all checkouts and the builds of earlier releases share Go's build cache.
GO_BUILD := CGO_ENABLED=0 go build -trimpath
GO_TEST  := CGO_ENABLED=0 go test -trimpath

# mend --version names the commit, after the latest tag if there is one. Outside a checkout this is empty.
COMMIT = $(shell test -e .git && git describe --tags --long --always --dirty 2>/dev/null)
STAMP  = -ldflags '-X main.version=$(COMMIT)'

.PHONY: bench build install test lint generate demo

build:
	$(GO_BUILD) $(STAMP) -o bin/mend ./cmd/mend

install:
	CGO_ENABLED=0 go install -trimpath $(STAMP) ./cmd/mend
	@echo "installed $$(go list -f '{{.Target}}' ./cmd/mend)"

test:
	$(GO_TEST) ./...

# The detector skips SQLite's engine and the compressors, where it would spend most of its time. It must not skip SQLite's
# driver: that compiles a copy of sync.Map which the whole program then shares, and whose locking the detector would miss.
UNRACED := -race=false -d=checkptr=0
RACE    := -trimpath -race $(foreach p,modernc.org/sqlite/lib modernc.org/libc/... modernc.org/memory github.com/klauspost/compress/...,-gcflags='$(p)=$(UNRACED)')
.PHONY: build-race test-race
build-race:
	CGO_ENABLED=1 go build $(RACE) ./...

# The detector needs cgo. A test that builds mend does so without, and reuses the usual compilation.
test-race:
	CGO_ENABLED=1 go test $(RACE) -exec 'env CGO_ENABLED=0' -timeout 1h ./...

# RUN picks tests here, in test-cluster and in test-harness.
.PHONY: test-releases
test-releases: build
	$(GO_TEST) ./internal/testing/releases -count=1 -timeout 30m -run '$(RUN)' -mend '$(CURDIR)/bin/mend'

# The service's tests and the scripts again, on PostgreSQL and MinIO.
.PHONY: test-cluster cluster
test-cluster:
	MEND_TEST_BACKEND=cluster $(GO_TEST) ./internal/service ./sshd ./cmd/mend -count=1 -timeout 30m -run '$(RUN)'

# Three nodes behind HAProxy, and the demo on them. With STAY=1 they run until Ctrl+C.
cluster: build
	@CGO_ENABLED=0 go run -trimpath ./internal/testing/clustertest/demo -mend bin/mend $(if $(STAY),-stay)

# SEED reseeds the random choices, and FUZZTIME is spent on each fuzz target. It is a count, because
# go test can take the end of a duration for a failure.
SEED     ?= 1
FUZZTIME ?= 20000x
# KILLS is how often the server is killed. That sets how long the run takes, so it has no timeout.
KILLS    ?= 200
.PHONY: soak
soak:
	$(GO_TEST) ./internal/testing/soak -count=1 -v -timeout 0 -soak -kills $(KILLS) -seed $(SEED) -rapid.seed $(SEED) -rapid.checks 500
	grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; done

# The real programs run in a network namespace that has only loopback, so this needs Linux.
HARNESS_DIR ?= $(CURDIR)/bin/.harness
.PHONY: install-harnesses test-harness
install-harnesses:
	npm install --prefix '$(HARNESS_DIR)' --cache '$(HARNESS_DIR)/cache' --ignore-scripts --no-audit --no-fund --loglevel error \
		@anthropic-ai/claude-code@$(CLAUDE_VERSION) @openai/codex@$(CODEX_VERSION) @google/gemini-cli@$(GEMINI_VERSION)

test-harness: build install-harnesses
	$(GO_TEST) -c -o bin/harness.test ./internal/testing/harnesstest
	PATH="$$PATH:/usr/sbin:/sbin" unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' sh \
		bin/harness.test -test.v -test.run '$(RUN)' -mend '$(CURDIR)/bin/mend' -harnesses '$(abspath $(HARNESS_DIR))'

lint:
	$(LINTER) run

# sqlc needs no cgo for SQLite, and builds much faster without it.
generate:
	CGO_ENABLED=0 $(SQLC) generate -f internal/server/db/sqlc.yaml
	$(if $(shell find webui -name '*.templ'),$(TEMPL) generate -path webui)
	$(GO_TEST) ./cmd/mend -count=1 -run '^TestCommandReferenceIsCurrent$$' -write-reference

GENERATED := '*.gen.go' '*.sql.go' '*_templ.go' docs/commands.md
.PHONY: check-generated
check-generated: generate
	git diff --exit-code -- $(GENERATED)
	@untracked=$$(git ls-files --others -- $(GENERATED) ':!bin') && test -z "$$untracked" || \
		{ echo "these generated files are not in Git:" $$untracked >&2; exit 1; }

VERSION   ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: dist test-dist
dist:
	sh .ci/dist.sh '$(VERSION)' $(PLATFORMS)

test-dist:
	sh .ci/test-dist.sh

demo: build
	@sh docs/demo.sh bin/mend

# BENCHFLAGS may be, say, -rounds 1 -only small.
bench: build
	CGO_ENABLED=0 go run -trimpath ./internal/testing/bench -mend bin/mend $(BENCHFLAGS)

# make -s print-NAME shows a variable, so that .ci/run repeats no version.
print-%:
	@echo '$($*)'
