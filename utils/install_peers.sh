#!/usr/bin/env bash
# Installs what the full tests and the benchmarks compare with: Kaldi (in .peers/), PyTorch and scikit-learn.
#
# usage: utils/install_peers.sh
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"
(($# == 0)) || { print_help && exit 0; }

run utils/setup.sh peers pretrained demo
if [[ ! -x ${PYLID_KALDI:-$PYLID_ROOT/.peers/kaldi/bin}/gmm-global-est ]]; then
  command -v micromamba >/dev/null || die "Kaldi comes from conda-forge; install micromamba, or set PYLID_KALDI to Kaldi's programs"
  micromamba create --yes --quiet --prefix "$PYLID_ROOT/.peers/kaldi" --channel conda-forge 'kaldi=5.5.1172=cpu*'
fi
