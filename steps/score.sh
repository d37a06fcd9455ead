#!/usr/bin/env bash
# Scores each set's clips and cuts with the system in SYSTEM/final.mdl, into SYSTEM/scores/<set>/scores.ark.
# A clip that the system has learnt from is scored by the twin in SYSTEM/folds.mdl that left out its speaker.
#
# usage: steps/score.sh [OPTION...] SYSTEM DATA...
#  e.g.: steps/score.sh exp/mmi data/dev data/test
settings=() options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments system data_dirs... -- "$@"

find_features "$system/final.mdl"
folds=''
if [[ -f $system/folds.mdl ]]; then folds=$system/folds.mdl; fi
for data in "${data_dirs[@]}"; do
  dir=$system/scores/$(basename -- "$data")
  if step_is_stale "$system/final.mdl" "$folds" "$data/$features.scp" "$data/cuts/$features.scp" \
    -- "$dir/scores.ark"; then
    fan_out score compute-scores --folds="$folds" "$system/final.mdl" "$data" "ark:$dir/tmp/$JOB.ark"
    concatenate "$dir/tmp/$JOB.ark" "$dir/scores.ark"
    end_step
  fi
done
