#!/usr/bin/env bash
# Adapts the model in PRIOR to each language, by MAP.
#
# usage: steps/train_map.sh [OPTION...] TRAIN PRIOR DIR
#  e.g.: steps/train_map.sh data/train exp/ubm exp/map
settings=(map_iterations map_relevance adapt_relevance) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train prior dir -- "$@"

if [[ $prior == *ubm ]]; then unused=(adapt_relevance); fi # a background model knows no language
find_features "$prior/final.mdl"
begin_step "$train/$features.scp" "$prior/final.mdl" -- "$dir/final.mdl"
write_file "$dir/tmp/0.mdl" <"$prior/final.mdl"
for ((i = 1; i <= map_iterations; i++)); do
  if [[ -f $dir/tmp/$i.mdl ]]; then continue; fi # made before a kill
  gather "gather.$i" lid-acc-stats --adapt "$dir/tmp/$((i - 1)).mdl" "$train"
  update "iteration.$i" lid-est --prior="$prior/final.mdl" --relevance="$map_relevance" \
    --known-relevance="$adapt_relevance" "$dir/tmp/$i.mdl"
  show_progress "$i" "$map_iterations"
done
write_file "$dir/final.mdl" <"$dir/tmp/$map_iterations.mdl"
pylid extract-gmms "$dir/final.mdl" "$dir/gmms"
end_step
