# Sourced by the scripts beside it: installs and builds whatever is missing.

root=$(cd "$(dirname "$(readlink -f "$0")")/.." && pwd)

build_packages="build-essential meson pkg-config libglib2.0-dev libgstreamer1.0-dev
  gstreamer1.0-tools libjson-glib-dev ocl-icd-opencl-dev pocl-opencl-icd libclblast-dev libcsv-dev
  libcairo2-dev fonts-dejavu-core libcurl4-openssl-dev ca-certificates tzdata libmosquitto-dev
  libsoup-3.0-dev gstreamer1.0-plugins-base gstreamer1.0-plugins-good"

# Runs a command, showing its output only if it fails.
quietly() {
  output=$("$@" 2>&1 </dev/null) || { printf '%s\n' "$output" >&2; return 1; }
}

# Without dpkg, Meson names whatever is missing.
need_packages() {
  command -v dpkg-query >/dev/null || return 0
  missing=
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null | grep -q '^installed' ||
      missing="$missing $package"
  done
  [ -n "$missing" ] || return 0
  echo "Installing$missing" >&2
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get -qq update >&2 </dev/null
  # shellcheck disable=SC2086
  quietly $as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends $missing
}

# need_build FOLDER [MESON OPTION...]
need_build() {
  folder=$root/$1
  shift
  # The list may have grown since the folder was set up.
  if [ "$(cat "$folder/packages" 2>/dev/null)" != "$build_packages" ]; then
    # shellcheck disable=SC2086
    need_packages $build_packages
  fi
  if [ ! -f "$folder/build.ninja" ]; then
    echo "Building in $folder" >&2
    quietly meson setup "$folder" "$root" "$@"
  fi
  echo "$build_packages" >"$folder/packages"
  quietly flock "$folder" ninja -C "$folder"
}

# need_python FOLDER REQUIREMENTS
need_python() {
  cmp -s "$root/$2" "$root/$1/requirements.txt" && return
  need_packages python3-venv
  echo "Installing $2 in $root/$1" >&2
  quietly python3 -m venv "$root/$1"
  quietly "$root/$1/bin/pip" install -r "$root/$2"
  cp "$root/$2" "$root/$1/requirements.txt"
}
