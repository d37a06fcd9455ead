#!/usr/bin/env bash
# Fits the system bn-quadratic to TRAIN's bottleneck features. With --init, adapts that system instead.
#
# usage: steps/train_quadratic.sh [OPTION...] TRAIN DIR
#  e.g.: steps/train_quadratic.sh data/train exp/bn-quadratic
init=''
settings=(bn_examples bn_penalty) options=(init)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train dir -- "$@"

begin_step "$train/bn.scp" "$init" -- "$dir/final.mdl"
gather gather quadratic-acc-stats --examples="$bn_examples" "$train"
update estimate quadratic-est --init="$init" --penalty="$bn_penalty" "$dir/final.mdl"
end_step
