#!/usr/bin/env bash
# Fits the system bn-quadratic to TRAIN's bottleneck features, and to those of --dev.
# With --init, adapts that system instead.
#
# usage: steps/train_quadratic.sh [OPTION...] TRAIN DIR
#  e.g.: steps/train_quadratic.sh data/train exp/bn-quadratic
init='' dev=''
settings=(bn_examples bn_penalty) options=(init dev)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train dir -- "$@"

begin_step "$train/bn.scp" "${dev:+$dev/bn.scp}" "$init" -- "$dir"/{final,folds}.mdl
gather gather quadratic-acc-stats --dev="$dev" --examples="$bn_examples" "$train"
update estimate quadratic-est --init="$init" --penalty="$bn_penalty" --folds="$dir/folds.mdl" "$dir/final.mdl"
end_step
