#!/usr/bin/env bash
# Leaves the multilingual seed in DIR/final.mdl: trained on all of TRAIN, or taken from --seed-model.
#
# usage: steps/train_seed.sh [OPTION...] TRAIN TRANSCRIPTS FRONT_END DIR
#  e.g.: steps/train_seed.sh data/train exp/transcripts exp/mfcc exp/seed
seed_model=''
settings=() options=(seed_model)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train transcripts front_end dir -- "$@"

if [[ $seed_model ]]; then
  begin_step "$seed_model" -- "$dir/final.mdl"
  pylid copy-seed "$seed_model" "$dir/final.mdl"
  end_step
else
  run steps/train_phones.sh --pooled true --transcripts "$transcripts/phones.txt" "$train" "$front_end" "$dir"
fi
