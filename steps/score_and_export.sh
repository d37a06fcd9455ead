#!/usr/bin/env bash
# Scores dev and the test sets with each system, fits the back ends on dev, and writes EXP/final.lid,
# EXP/results.tsv and EXP/report.html. A system's model is EXP/<name>/final.mdl.
#
# usage: steps/score_and_export.sh [OPTION...] SYSTEMS EXP
#  e.g.: steps/score_and_export.sh "ml mmi fusion" exp
settings=(thrift cascade_loss) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments names exp -- "$@"

mapfile -t sets < <(grep -vxF -e train -e dev.unknown data/sets)
data_dirs=() strangers=()
if grep -qxF dev.unknown data/sets; then strangers=(data/dev.unknown); fi # out-of-set examples, which get no results
for set in "${sets[@]}"; do data_dirs+=("data/$set"); done
ask locate_systems "$names" "$exp" # sets folders, front_ends, scorer_options and backend_options
for folder in "${folders[@]}"; do run steps/score.sh "$folder" "${data_dirs[@]}" "${strangers[@]}"; done

# Adds a set's trials and raw scores to `inputs`, and its calibrated scores to `outputs`.
add_set() {
  inputs+=("data/$1/vad.scp" "data/$1/cuts/pieces")
  for folder in "${folders[@]}"; do inputs+=("$folder/scores/$1/scores.ark"); done
  for name in $names; do outputs+=("$exp/backend/$1/$name.ark"); done
}

# The model.
dir=$exp/backend options=(names)
inputs=("${front_ends[@]}") outputs=("$exp/final.lid")
for folder in "${folders[@]}"; do inputs+=("$folder/final.mdl"); done
add_set dev
for data in "${strangers[@]}"; do
  inputs+=("$data/vad.scp" "$data/cuts/pieces")
  for folder in "${folders[@]}"; do inputs+=("$folder/scores/dev.unknown/scores.ark"); done
done
if step_is_stale "${inputs[@]}" -- "${outputs[@]}"; then
  run_one fit train-backend --thrift="$thrift" --cascade-loss="$cascade_loss" --unknown="${strangers[*]}" \
    "${scorer_options[@]}" "${backend_options[@]}" data/dev exp "$dir/dev" "$exp/final.lid"
  forget_step "$exp/report" # its figures are another model's now
  end_step
fi

# The report, which also shows the clips' files, MMI's iterations, and the settings of all that led to the model.
ask find_ancestors "$exp" "$exp/backend" # sets ancestor_stamps
dir=$exp/report
inputs=("$exp/backend/.stamp" "${ancestor_stamps[@]}" "${outputs[@]}")
outputs=("$exp"/{results.tsv,report.html} "$dir"/{intervals,languages,det}.tsv)
for folder in "${folders[@]}"; do
  if [[ -f $folder/convergence.tsv ]]; then inputs+=("$folder/convergence.tsv"); fi
done
for set in "${sets[@]}"; do
  inputs+=("data/$set/wav.scp")
  if [[ $set != dev ]]; then add_set "$set"; fi
done
if step_is_stale "${inputs[@]}" -- "${outputs[@]}"; then
  for set in "${sets[@]}"; do
    if [[ $set == dev ]]; then continue; fi # its scores come from fits that left the speaker out
    run_one "$set" apply-backend "${scorer_options[@]}" "$exp/final.lid" "data/$set" "$exp/backend/$set"
  done
  run_one results make-report "$exp" "${data_dirs[@]}"
  end_step
fi
pylid show "$exp/results.tsv"
