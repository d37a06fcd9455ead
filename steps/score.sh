#!/usr/bin/env bash
# Scores each set's clips and cuts with the system in SYSTEM/final.mdl, into SYSTEM/scores/<set>/scores.ark.
#
# usage: steps/score.sh [OPTION...] SYSTEM DATA...
#  e.g.: steps/score.sh exp/mmi data/dev data/test
settings=() options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments system data_dirs... -- "$@"

find_features "$system/final.mdl"
for data in "${data_dirs[@]}"; do
  dir=$system/scores/$(basename -- "$data")
  if step_is_stale "$system/final.mdl" "$data/$features.scp" "$data/cuts/$features.scp" -- "$dir/scores.ark"; then
    fan_out score compute-scores "$system/final.mdl" "$data" "ark:$dir/tmp/$JOB.ark"
    concatenate "$dir/tmp/$JOB.ark" "$dir/scores.ark"
    end_step
  fi
done
