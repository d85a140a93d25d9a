PREFIX  ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X mam.local/mam/host/internal/ui/cli.version=$(VERSION)
MAINS   := ./host/cmd/mam $(addprefix ./,$(wildcard plugins/*/mam-plugin-* sdk/example/mam-plugin-*))
# These are started often and are no plugins, so they are built without the SDK's gRPC.
LIGHT   := ./host/cmd/mam-report ./sdk/example/mam-example-agent
TOOLS   := $(CURDIR)/.cache
AGENTS  := $(TOOLS)/agents$(if $(NEWEST),-newest)

.PHONY: build install uninstall dist demo docs test e2e e2e-more chaos bench lint proto tmux mosquitto git-tools chromium clean

# With -trimpath no program names the folder that it was built in, and a second checkout compiles nothing again.
build:
	go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ $(MAINS)
	go build -trimpath -ldflags '$(LDFLAGS)' -tags noserve -o bin/ $(LIGHT)

# Each program is renamed into place, so that running ones are not disturbed.
install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	cd '$(DESTDIR)$(PREFIX)/bin' && for program in $(notdir $(LIGHT) $(MAINS)); do \
		install -m 755 '$(CURDIR)'/bin/$$program .$$program.new && mv -f .$$program.new $$program || exit 1; done
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/mam. With $(PREFIX)/bin on your PATH, try: mam doctor"

uninstall:
	cd '$(DESTDIR)$(PREFIX)/bin' && rm -f $(notdir $(LIGHT) $(MAINS))

# Archives for this system: SQLite needs cgo, so each system builds its own.
dist: build
	LDFLAGS='$(LDFLAGS)' scripts/dist.sh '$(VERSION)'

# The build speaks only if it fails.
demo: tmux
	@test -e bin/mam || echo "The first run takes a few minutes to get ready."
	@said=$$($(MAKE) build 2>&1) || { printf '%s\n' "$$said" >&2; exit 1; }
	@AGENT='$(AGENT)' scripts/demo.sh

# The reference pages that come from the commands and the settings.
docs:
	go run ./host/cmd/mam-manual reference docs/reference

test: tmux mosquitto git-tools chromium
	scripts/test.sh

# The real agent CLIs, against a scripted model on loopback. NEWEST=1 takes their newest versions in place of the pins.
e2e: tmux mosquitto
	@NEWEST='$(NEWEST)' scripts/install-agents.sh '$(AGENTS)'
	E2E_AGENTS='$(AGENTS)' go test -tags e2e -count=1 -timeout 30m -skip '^TestMore' ./host/test/e2e

# The same for grok, gemini, qwen, copilot and pi, and for the adapter in Rust, which needs cargo.
e2e-more: tmux
	@NEWEST='$(NEWEST)' scripts/install-more-agents.sh '$(AGENTS)-more'
	cargo build --locked --manifest-path sdk/rust/Cargo.toml --target-dir '$(TOOLS)/rust'
	PATH='$(AGENTS)-more/node/bin':"$$PATH" E2E_AGENTS='$(AGENTS)-more' \
		go test -tags e2e -count=1 -timeout 60m -run '^TestMore' ./host/test/e2e

# Jobs and tasks while processes are killed and frozen at random. SEED= repeats a run, and JOBS= sets its size.
chaos: tmux mosquitto
	@scripts/need.sh ps procps
	@test "$$(uname)" != Linux || { scripts/need.sh tc iproute2 && scripts/need.sh nsenter util-linux; }
	SEED='$(SEED)' JOBS='$(JOBS)' go test -tags chaos -count=1 -failfast -v -timeout 60m ./host/test/chaos

# Whole commands against their floor: see docs/performance.md. THOUSAND=1 adds the run with 1,000 sessions.
bench: tmux mosquitto
	THOUSAND='$(THOUSAND)' go test -tags bench -run '^$$' -bench . -benchtime 1x -timeout 60m ./host/test/bench
	go test -run '^$$' -bench Purge -benchtime 20x ./host/test/scenario

lint: $(TOOLS)/bin/golangci-lint $(TOOLS)/bin/actionlint
	go vet -tags e2e,chaos,bench ./...
	go vet -tags noserve $(LIGHT)
	GOOS=darwin GOARCH=arm64 go vet -tags e2e,chaos,bench ./...
	'$(TOOLS)/bin/golangci-lint' run ./...
	'$(TOOLS)/bin/actionlint'

$(TOOLS)/bin/golangci-lint:
	GOBIN='$(TOOLS)/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(TOOLS)/bin/actionlint:
	GOBIN='$(TOOLS)/bin' go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

# Needs buf on PATH. The generated code is committed.
proto:
	cd sdk/proto && buf generate

tmux:
	@scripts/need.sh tmux

mosquitto:
	@scripts/need.sh mosquitto
	@scripts/need.sh mosquitto_sub mosquitto-clients
	@scripts/need.sh openssl

git-tools:
	@scripts/need.sh git-crypt
	@scripts/need.sh gh
	@scripts/need.sh ssh-keygen openssh-client

# Chrome will do, and is the one to have on a Mac.
chromium:
	@command -v google-chrome >/dev/null || command -v chromium-browser >/dev/null || \
		test -d '/Applications/Google Chrome.app' || test -d /Applications/Chromium.app || \
		scripts/need.sh chromium $(if $(filter Darwin,$(shell uname)),google-chrome,chromium)

clean:
	rm -rf bin dist .cache
