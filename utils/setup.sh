#!/usr/bin/env bash
# Makes the recipe's Python environment if it has none, and installs the extras that are named.
#
# usage: utils/setup.sh [EXTRA...]
#  e.g.: utils/setup.sh demo pretrained
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"
[[ ${1:-} != -* ]] || { print_help && exit 0; }

install_pylid() {
  if [[ ! -x $PYLID_BIN/pip ]]; then
    echo "Setting up $PYLID_ROOT/.venv"
    find_python
    "$python" -m venv "$PYLID_ROOT/.venv" || die "cannot make a virtual environment; on Debian: sudo apt-get install python3-venv"
  fi
  "$PYLID_BIN/python" -m pip install --quiet --editable "$PYLID_ROOT" || die "pip could not install pylid; see its message above"
  printf %s "$wanted" >"$record"
}

is_installed() { [[ -f $record && $(<"$record") == "$wanted" ]]; }

install_espeak() {
  local as_root=() command="apt-get install -y espeak-ng"
  ((EUID == 0)) || as_root=(sudo -n)
  echo "Installing espeak-ng"
  { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -y -qq espeak-ng; } &>/dev/null ||
    die "the demo corpus needs espeak-ng; install it with: sudo $command"
}

if [[ -d $PYLID_ROOT/.bin ]]; then
  installed=$(pylid --version) || die "the environment that laid out this recipe is gone; install pylid, then: pylid init '$PYLID_ROOT'"
  [[ $installed == "$(<"$PYLID_ROOT/.bin/version")" ]] ||
    die "this recipe was laid out by pylid $(<"$PYLID_ROOT/.bin/version"), and $installed is installed; update it with: pylid init '$PYLID_ROOT'"
else
  # The project's place and its requirements: a change in either means installing again.
  wanted=$PYLID_ROOT$(cat "$PYLID_ROOT/pyproject.toml") record=$PYLID_ROOT/.venv/installed
  if ! is_installed; then
    mkdir -p -- "$PYLID_ROOT/.venv"
    exec 8>>"$PYLID_ROOT/.venv/lock"
    run_module lock 8 "$PYLID_ROOT/.venv" inf # another run may be installing it now
    is_installed || install_pylid
  fi
  # Hundreds of programs start; where Python may not write bytecode itself, each would compile it again.
  python -m compileall -qq "$PYLID_ROOT/pylid" || true
fi
(($# == 0)) || pylid install-extras "$@"
[[ " $* " != *" demo "* ]] || command -v espeak-ng >/dev/null || install_espeak
