# What every step can use. Steps run in the project's root.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/radiant-tools

# Files that are not ours to ship. A step that lacks one says so, and is skipped.
data=${RADIANT_DATA:-../shared/data}

# The binary that `cargo test` built, and a folder that is removed when the step ends.
radiant=$PWD/target/debug/radiant
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs Debian packages, unless they are all there.
need_debian() {
  [ "$(dpkg-query -W -f='${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" = $# ] && return
  as_root apt-get update -q
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
}

# Installs Python packages in the project's own environment, and puts that first on PATH.
need_python() {
  [ -x "$tools/venv/bin/pip" ] || python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install -q "$@"
  PATH=$tools/venv/bin:$PATH
}

# The same for packages that need a newer Python than Debian's. Their programs are in $newer/bin, which is not on PATH.
newer=$tools/python-3.12
need_newer_python() {
  [ -x "$newer/bin/pip" ] || micromamba create -y -q -p "$newer" -c conda-forge python=3.12 pip
  "$newer/bin/pip" install -q --root-user-action=ignore "$@"
}
