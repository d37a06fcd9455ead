#!/usr/bin/env bash
# Fits the system bn-linear to the pooled units of the front end in POOLED, on TRAIN and on --dev.
# With --init, adapts that system instead.
#
# usage: steps/train_bn_linear.sh [OPTION...] TRAIN POOLED DIR
#  e.g.: steps/train_bn_linear.sh data/train exp/bn-pooled exp/bn-linear
init='' dev=''
settings=(bn_excerpts bn_speed_change bn_shrinkage) options=(init dev)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train pooled dir -- "$@"

run steps/train_pretrained.sh --init="$init" --dev="$dev" --features "${pooled##*/}" --speed-change "$bn_speed_change" \
  --pretrained-excerpts "$bn_excerpts" --pretrained-shrinkage "$bn_shrinkage" "$train" "$pooled" "$dir"
