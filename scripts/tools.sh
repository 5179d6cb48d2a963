# Sourced by the other scripts: where development tools go, and how they are installed.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${XDG_CACHE_HOME:-$HOME/.cache}/leash-dev
export root tools

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null 2>&1
}

# need COMMAND DEBIAN-PACKAGE [HOMEBREW-FORMULA]
need() {
  have "$1" && return
  if have apt-get; then
    local sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2"
  elif have brew; then
    brew install "${3:-$2}"
  else
    fail "$1 is missing. Install it, and try again."
  fi
}

# from_conda FOLDER PACKAGE...: installs from conda-forge into $tools/FOLDER, once.
from_conda() {
  local folder=$tools/$1
  shift
  [ -d "$folder/bin" ] && return
  have micromamba || fail "micromamba is needed to install $*. See https://mamba.readthedocs.io"
  micromamba create -q -y -p "$folder" -c conda-forge "$@"
}
