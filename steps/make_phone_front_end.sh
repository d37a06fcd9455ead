#!/usr/bin/env bash
# Writes the phone recognisers' front end: MFCCs with deltas or, with --seed-model,
# the one that the seed was trained on.
#
# usage: steps/make_phone_front_end.sh [OPTION...] TRAIN DIR
#  e.g.: steps/make_phone_front_end.sh data/train exp/mfcc
seed_model=''
settings=(phone_normalise) options=(seed_model)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train dir -- "$@"

if [[ $seed_model ]]; then
  begin_step "$seed_model" -- "$dir/final.mdl"
  pylid copy-seed --front-end "$seed_model" "$dir/final.mdl"
  end_step
else
  run steps/make_cepstral.sh --feature-kind mfcc39 --rasta-pole 0 --normalise "$phone_normalise" "$train" "$dir"
fi
