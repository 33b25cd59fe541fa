#!/bin/sh
# Usage: tools/install.sh VENV_DIRECTORY PIP_ARGUMENT...
# Create the virtual environment if it is missing, and install the pinned versions into it.
# PYTHON names the interpreter; by default it is the first supported one on PATH.
set -eu
venv_directory=$1
venv_python=$venv_directory/bin/python
shift

exit_with_error() {
  echo "Error: $*" >&2
  exit 1
}

is_supported() {
  "$1" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null
}

create_environment() {
  # 3.14 comes first, because every dependency has a wheel for it.
  for interpreter in "${PYTHON:-python3.14}" "${PYTHON:-python3.15}" "${PYTHON:-python3}"; do
    if is_supported "$interpreter"; then
      "$interpreter" -m venv "$venv_directory"
      return
    fi
  done
  exit_with_error "nervura needs Python 3.14 or later with its venv module" \
    "(tried ${PYTHON:-python3.14, python3.15 and python3})." \
    "Install it from https://www.python.org/downloads/, or run: make PYTHON=/path/to/python3.14"
}

[ -e "$venv_directory/pyvenv.cfg" ] || create_environment
is_supported "$venv_python" ||
  exit_with_error "$venv_directory does not have Python 3.14 or later. Delete it and run make again."

# Only these packages may be built from source: one in pure Python, and one small C extension.
source_packages=odfpy
if "$venv_python" -c 'import sys; sys.exit(sys.version_info < (3, 15))'; then
  command -v "${CC:-cc}" >/dev/null ||
    exit_with_error "clevercsv has no wheel for Python 3.15, and there is no C compiler to build it." \
      "Install one, or install Python 3.14 and delete $venv_directory."
  source_packages=$source_packages,clevercsv
fi

exec "$venv_python" -m pip install --quiet --constraint "$(dirname "$0")/../constraints.txt" \
  --only-binary :all: --no-binary "$source_packages" "$@"
