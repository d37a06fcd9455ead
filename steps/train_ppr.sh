#!/usr/bin/env bash
# Trains a phone recogniser a language, for the systems ppr and ppr-min: adapted from the seed, or supervised.
#
# usage: steps/train_ppr.sh [OPTION...] TRAIN TRANSCRIPTS FRONT_END SEED DIR
#  e.g.: steps/train_ppr.sh --ppr-training supervised data/train exp/transcripts exp/mfcc exp/seed exp/ppr
settings=(ppr_training) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train transcripts front_end seed dir -- "$@"

text=(--transcripts "$transcripts/phones.txt")
if [[ $ppr_training == supervised ]]; then
  run steps/train_phones.sh "${text[@]}" --seed "$seed/final.mdl" "$train" "$front_end" "$dir"
else
  run steps/adapt_phones.sh "${text[@]}" "$train" "$seed/final.mdl" "$dir"
fi
