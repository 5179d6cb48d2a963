# Works with macOS's make 3.81. Each target installs the tools that it needs.

PREFIX ?= $(HOME)/.local
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)

.PHONY: build demo install uninstall run-app
.PHONY: test test-cli test-app test-agents test-clients test-install bench fuzz lint check-macos
.PHONY: app dmg cask archive

# The targets share cargo's folders, and cargo uses every core already.
.NOTPARALLEL:

build:
	@scripts/setup build
	cargo build --locked --release -p leash-cli

demo: build
	@scripts/demo "$(TARGET_DIR)/release/leash"

install: build
	packaging/install "$(TARGET_DIR)/release" "$(DESTDIR)$(PREFIX)"

uninstall:
	packaging/install --remove "$(DESTDIR)$(PREFIX)"

run-app:
	scripts/run-app

test: test-cli test-app

test-cli:
	@scripts/setup
	cargo test --locked

test-app:
	scripts/test-app

test-agents:
	@scripts/setup
	cargo build --locked -p leash-cli
	scripts/test-agents "$(TARGET_DIR)/debug/leash"

test-clients:
	@scripts/setup
	scripts/test-clients

test-install: archive
	scripts/test-install "$(TARGET_DIR)"

bench:
	bench/run

fuzz:
	fuzz/run

lint:
	scripts/lint

check-macos:
	scripts/check-macos

app:
	packaging/bundle app

dmg:
	packaging/bundle dmg

# REPOSITORY=OWNER/NAME overrides the git remote.
cask:
	packaging/cask $(if $(REPOSITORY),--repository "$(REPOSITORY)")

archive: build
	packaging/archive "$(TARGET_DIR)/release"
