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

inputs=("$system/final.mdl")
[[ ! -f $system/final.mdl ]] || feature_names=$(pylid list-features "$system/final.mdl")
for features in ${feature_names:-}; do inputs+=("$data"/{,cuts/}"$features.scp"); done
begin_step "${inputs[@]}" -- "$dir/scores.ark"
fan_out score compute-scores "$system/final.mdl" "$data" "ark:$dir/tmp/JOB.ark"
job_files "$dir/tmp/JOB.ark"
write_file "$dir/scores.ark" cat -- "${files[@]}"
end_step
