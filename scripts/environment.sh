# Sourced by the other scripts: sets $root and $venv, and installs what is missing into .venv.
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv

find_python() {
  for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  echo "Pillion needs Python 3.11 or newer on PATH." >&2
  return 1
}

# install STAMP PIP-ARGUMENTS: runs pip unless it has run for this version of the dependencies.
install() {
  stamp=$venv/$1.stamp
  shift
  wanted=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
  [ "$(cat "$stamp" 2>/dev/null)" != "$wanted $root" ] || return 0
  echo "Installing into .venv, once." >&2
  [ -x "$venv/bin/pip" ] || "$(find_python)" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -c "$root/constraints.txt" "$@" >&2
  # An editable install is not compiled, and where Python may not write bytecode every start would pay for that.
  "$venv/bin/python" -m compileall -q "$root/server" "$root/protocol" "$root/client-stub/python" >&2
  echo "$wanted $root" > "$stamp"
}

install_product() { install product --editable "$root"; }
install_tests() { install tests --editable "$root[postgres,dev]"; }
