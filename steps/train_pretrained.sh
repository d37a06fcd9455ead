#!/usr/bin/env bash
# Fits the pretrained system to the features of the front end in ENCODER.
# With --init, adapts that system to TRAIN instead, which has all of its languages and perhaps new ones.
#
# usage: steps/train_pretrained.sh [OPTION...] TRAIN ENCODER DIR
#  e.g.: steps/train_pretrained.sh data/train exp/encoder exp/pretrained
#        steps/train_pretrained.sh --init old/exp/pretrained/final.mdl data/train exp/encoder exp/pretrained
init='' features=encoder speed_change=0
settings=(pretrained_excerpts pretrained_shrinkage pretrained_relevance) options=(init features speed_change)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train encoder dir -- "$@"

begin_step "$train/$features.scp" "$encoder/final.mdl" "$init" -- "$dir/final.mdl"
gather gather pretrained-acc-stats --excerpts="$pretrained_excerpts" --speed-change="$speed_change" \
  --features="$features" "$encoder/final.mdl" "$train"
update estimate pretrained-est --init="$init" --shrinkage="$pretrained_shrinkage" \
  --relevance="$pretrained_relevance" "$dir/final.mdl"
end_step
