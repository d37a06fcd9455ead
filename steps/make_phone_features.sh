#!/usr/bin/env bash
# Makes the stream that the phone recognisers hear, data/<set>/mfcc.scp: MFCCs with deltas or, with
# --seed-model, the features that the seed was trained on.
#
# usage: steps/make_phone_features.sh [OPTION...] TRAIN DIR
#  e.g.: steps/make_phone_features.sh data/train exp/mfcc
seed_model=''
settings=(phone_normalise) options=(seed_model)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train dir -- "$@"

if [[ $seed_model ]]; then
  (
    begin_step "$seed_model" -- "$dir/final.mdl"
    pylid copy-seed --front-end "$seed_model" "$dir/final.mdl"
    end_step
  )
else
  run steps/make_cepstral.sh --feature-kind mfcc39 --rasta-pole 0 --normalise "$phone_normalise" "$train" "$dir"
fi
run steps/make_features.sh "$dir"
