#!/usr/bin/env bash
# Fits the pretrained system to the features of the front end in ENCODER, on TRAIN and on --dev.
# With --init, adapts that system to TRAIN instead, which has all of its languages and perhaps new ones.
#
# usage: steps/train_pretrained.sh [OPTION...] TRAIN ENCODER DIR
#  e.g.: steps/train_pretrained.sh data/train exp/encoder exp/pretrained
#        steps/train_pretrained.sh --init old/exp/pretrained/final.mdl data/train exp/encoder exp/pretrained
init='' dev='' features=encoder speed_change=0
settings=(pretrained_excerpts pretrained_shrinkage pretrained_relevance new_voices microphone_swaps)
options=(init dev features speed_change)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train encoder dir -- "$@"

ask find_backgrounds # sets backgrounds
begin_step "$train/$features.scp" "${dev:+$dev/$features.scp}" "$encoder/final.mdl" "$init" "${backgrounds[@]}" \
  -- "$dir"/{final,folds}.mdl
microphones=()
if ((microphone_swaps)); then
  fan_out measure microphone-acc-stats --dev="$dev" "$encoder/final.mdl" "$train" "$dir/tmp/microphones.$JOB.acc"
  job_files "$dir/tmp/microphones.$JOB.acc"
  microphones=("${files[@]/#/--microphones=}")
fi
gather gather pretrained-acc-stats --dev="$dev" --excerpts="$pretrained_excerpts" --speed-change="$speed_change" \
  --voices="$new_voices" --swaps="$microphone_swaps" "${microphones[@]}" --features="$features" \
  "$encoder/final.mdl" "$train"
update estimate pretrained-est --init="$init" --shrinkage="$pretrained_shrinkage" \
  --relevance="$pretrained_relevance" --folds="$dir/folds.mdl" "$dir/final.mdl"
end_step
