# Works with macOS's make 3.81.

PREFIX ?= $(HOME)/.local
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)

.PHONY: build demo install test test-cli lint check-macos

build:
	@scripts/setup build
	cargo build --locked --release -p leash-cli

demo: build
	@scripts/demo "$(TARGET_DIR)/release/leash"

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install "$(TARGET_DIR)/release/leash" "$(TARGET_DIR)/release/leash-trace" "$(DESTDIR)$(PREFIX)/bin"

test: test-cli

test-cli:
	@scripts/setup
	cargo test --locked

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

check-macos:
	scripts/check-macos
