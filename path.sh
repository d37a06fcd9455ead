# shellcheck shell=bash
# Source this to make `pylid` and `python` the project's.

PYLID_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)
# `pylid init` notes the environment that laid the recipe out; a checkout has its own in .venv.
if [[ -f $PYLID_ROOT/.environment ]]; then
  PYLID_BIN=$PYLID_ROOT/.environment.bin
else
  PYLID_BIN=$PYLID_ROOT/.venv/bin
fi
[[ $PATH == "$PYLID_BIN":* ]] || PATH=$PYLID_BIN:$PATH

export PYLID_ROOT PATH
export LC_ALL=C PYTHONUTF8=1 # Kaldi's sort order, with names in any script
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 MKL_NUM_THREADS=1
