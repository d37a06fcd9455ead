#!/usr/bin/env bash
# Writes a cepstral front end, with its VTLN model.
#
# usage: steps/make_cepstral.sh [OPTION...] TRAIN DIR
#  e.g.: steps/make_cepstral.sh --feature-kind mfcc38 data/train exp/feats
settings=(feature_kind sdc statics rasta_pole vtln normalise low_freq high_freq mel_floor) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train dir -- "$@"

begin_step "$train/vad.scp" -- "$dir/final.mdl"
run_one estimate make-cepstral --kind="$feature_kind" --sdc="$sdc" --statics="$statics" --rasta-pole="$rasta_pole" \
  --vtln="$vtln" --normalise="$normalise" --low-freq="$low_freq" --high-freq="$high_freq" --mel-floor="$mel_floor" \
  "$train" "$dir/final.mdl"
end_step
