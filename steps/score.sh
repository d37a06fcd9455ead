#!/usr/bin/env bash
# Scores a set's clips and cuts with the system in SYSTEM/final.mdl, into SYSTEM/scores/<set>/scores.ark.
#
# usage: steps/score.sh [OPTION...] SYSTEM DATA
#  e.g.: steps/score.sh exp/mmi data/test
settings=() options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments system data -- "$@"
dir=$system/scores/${data##*/}

find_features "$system/final.mdl"
begin_step "$system/final.mdl" "$data/$features.scp" "$data/cuts/$features.scp" -- "$dir/scores.ark"
fan_out score compute-scores "$system/final.mdl" "$data" "ark:$dir/tmp/$JOB.ark"
concatenate "$dir/tmp/$JOB.ark" "$dir/scores.ark"
end_step
