#!/usr/bin/env bash
# Adapts the means of the model in PRIOR to each language, by MAP.
#
# usage: steps/train_map.sh [OPTION...] TRAIN PRIOR DIR
#  e.g.: steps/train_map.sh data/train exp/ubm exp/map
settings=(map_relevance) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train prior dir -- "$@"

begin_step "$train/feats.scp" "$prior/final.mdl" -- "$dir/final.mdl"
gather gather lid-acc-stats --adapt "$prior/final.mdl" "$train"
update adaptation lid-est --prior="$prior/final.mdl" --relevance="$map_relevance" "$dir/final.mdl"
end_step
