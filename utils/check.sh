#!/usr/bin/env bash
# Sets up a checkout, then runs the linters, the type checker and the tests.
# --full adds the tests that need real speech (PYLID_SHARED names its folder), real Kaldi, PyTorch or a scheduler.
#
# usage: utils/check.sh [--full] [PYTEST OPTION...]
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"
[[ ${1:-} != --help ]] || { print_help && exit 0; }
[[ -z ${PYLID_SHARED:-} ]] || PYLID_SHARED=$(realpath -- "$PYLID_SHARED")
cd -- "$PYLID_ROOT"

utils/setup.sh dev demo pretrained serve
if [[ ${1:-} == --full && ${PYLID_SHARED:-} ]]; then utils/install_peers.sh; fi

ruff check .
ruff format --check .
mypy
mapfile -t scripts < <(git ls-files --cached --others --exclude-standard '*.sh' 'utils/run_*' 'conf/*' .ci/run |
  grep -v -e conf/queue -e conf/slurm)
shellcheck -- "${scripts[@]}"
pytest -n auto --dist worksteal "$@"
