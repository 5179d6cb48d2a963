# Sourced after tools.sh: sets cargo up for the two macOS targets. It uses rustup's targets where it
# can, and else conda-forge's toolchain.
# shellcheck shell=bash disable=SC2154

if [ -e "$tools/mac/.installed" ] || ! rustup target add aarch64-apple-darwin x86_64-apple-darwin >/dev/null 2>&1; then
  from_conda mac rust=1.94.0 rust-std-aarch64-apple-darwin=1.94.0 rust-std-x86_64-apple-darwin=1.94.0
  PATH=$tools/mac/bin:$PATH
fi
export CARGO_TARGET_DIR=${MACOS_TARGET_DIR:-$tools/target-macos}
export MACOSX_DEPLOYMENT_TARGET=13.0

if [ "$(uname)" != Darwin ]; then
  need clang clang
  need llvm-ar llvm
  # Some dependencies compile a little C or Objective-C, even for clippy.
  for target in aarch64_apple_darwin x86_64_apple_darwin; do
    export "CC_$target=clang" "AR_$target=llvm-ar" "CFLAGS_$target=-I$root/packaging/cross -ffreestanding"
  done
fi
