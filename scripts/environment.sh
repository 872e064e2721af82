# shellcheck shell=bash
# Sourced by the other scripts: `use_environment EXTRA` puts a ready .venv on the PATH.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

use_environment() {
  local python=${PYTHON:-python3} installed="$root/.venv/installed-$1.toml"
  if ! cmp -s "$root/pyproject.toml" "$installed"; then
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
      echo "edgeface needs Python 3.11 or later. Name one: PYTHON=python3.12 $0" >&2
      exit 1
    fi
    echo "Installing edgeface into .venv; this takes a minute the first time." >&2
    [ -x "$root/.venv/bin/pip" ] || "$python" -m venv "$root/.venv"
    "$root/.venv/bin/pip" install --quiet --disable-pip-version-check --editable "${root}[$1]"
    cp "$root/pyproject.toml" "$installed"
  fi
  export PATH="$root/.venv/bin:$PATH"
}
