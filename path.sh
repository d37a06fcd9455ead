# shellcheck shell=bash
# Source this to make `pylid` and `python` the project's.

PYLID_ROOT=$(cd -- "$(dirname -- "${BASH_SOURCE[0]:-$0}")" >/dev/null && pwd)
# `pylid init` leaves launchers for the installed package in .bin; a checkout has its own .venv.
if [[ -d $PYLID_ROOT/.bin ]]; then PYLID_BIN=$PYLID_ROOT/.bin; else PYLID_BIN=$PYLID_ROOT/.venv/bin; fi
[[ $PATH == "$PYLID_BIN":* ]] || PATH=$PYLID_BIN:$PATH

export PYLID_ROOT PATH
export LC_ALL=C PYTHONUTF8=1 # Kaldi's sort order, with names in any script
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 MKL_NUM_THREADS=1
