# shellcheck shell=bash
# Installs what the scripts beside this one need.

# need_packages COMMAND:PACKAGE... installs the Debian package of each command that is missing.
need_packages() {
  local pair missing=() as_root=()
  for pair in "$@"; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# go_tool PACKAGE VERSION builds a Go program once, outside go.mod, and prints its path.
go_tool() {
  local home="${XDG_CACHE_HOME:-$HOME/.cache}/ballast/tools/${1##*/}-$2"
  [[ -x "$home/${1##*/}" ]] || GOBIN="$home" go install "$1@$2" >&2 || return
  echo "$home/${1##*/}"
}

# debian_tool PACKAGE COMMAND unpacks one program of a Debian package, and prints its path. Installing the package
# would start its server.
debian_tool() {
  command -v "$2" && return
  local home="${XDG_CACHE_HOME:-$HOME/.cache}/ballast/tools/$1" as_root=()
  if [[ ! -x "$home/usr/bin/$2" ]]; then
    ((EUID == 0)) || as_root=(sudo)
    mkdir -p "$home"
    (cd "$home" && "${as_root[@]}" apt-get update -qq && apt-get download -qq "$1" && dpkg-deb -x ./*.deb . && rm ./*.deb) >&2 || return
  fi
  echo "$home/usr/bin/$2"
}
