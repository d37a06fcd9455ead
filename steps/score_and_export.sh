#!/usr/bin/env bash
# Scores dev and the test sets with each system, fits the back ends on held-out scores, and writes EXP/final.lid,
# EXP/results.tsv, EXP/suspects.tsv and EXP/report.html. A system's model is EXP/<name>/final.mdl.
#
# usage: steps/score_and_export.sh [OPTION...] SYSTEMS EXP
#  e.g.: steps/score_and_export.sh "ml mmi fusion" exp
#
# --tested true  calls the model EXP/tested.lid, since a later step makes EXP/final.lid
# --scores NAME=PATH  another tool's scores, to calibrate, fuse and report; may be repeated
tested=false scores=''
settings=(thrift cascade_loss) options=(tested scores)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments names exp -- "$@"

mapfile -t sets < <(grep -vx -e train -e '.*\..*' data/sets) # a set with a dot in its name gets no results
data_dirs=() strangers=()
if grep -qxF dev.unknown data/sets; then strangers=(data/dev.unknown); fi # out-of-set examples
for set in "${sets[@]}"; do data_dirs+=("data/$set"); done
ask locate_systems "$names" "$exp" # sets folders, front_ends, scorer_options and backend_options
validated=() # the files of the systems that score train out of fold
for folder in "${folders[@]}"; do
  learnt_from=()
  if [[ -f $folder/folds.mdl ]]; then
    learnt_from=(data/train)
    validated+=("$folder/folds.mdl" "$folder/scores/train/scores.ark")
  fi
  run steps/score.sh "$folder" "${learnt_from[@]}" "${data_dirs[@]}" "${strangers[@]}"
done
model=$exp/final.lid
if [[ $tested == true ]]; then model=$exp/tested.lid; else forget_step "$exp/all"; fi

# Adds a set's trials and raw scores to `inputs`, and its calibrated scores to `outputs`.
add_set() {
  inputs+=("data/$1/vad.scp" "data/$1/cuts/pieces")
  for folder in "${folders[@]}"; do inputs+=("$folder/scores/$1/scores.ark"); done
  for name in $names; do outputs+=("$exp/backend/$1/$name.ark"); done
}

# The model.
dir=$exp/backend options=(names tested)
ask find_backgrounds # sets backgrounds
inputs=("${front_ends[@]}" "${validated[@]}" "${backgrounds[@]}") outputs=("$model" "$dir/train.ark")
for folder in "${folders[@]}"; do inputs+=("$folder/final.mdl"); done
add_set dev
for data in "${strangers[@]}"; do
  inputs+=("$data/vad.scp" "$data/cuts/pieces")
  for folder in "${folders[@]}"; do inputs+=("$folder/scores/dev.unknown/scores.ark"); done
done
if step_is_stale "${inputs[@]}" -- "${outputs[@]}"; then
  rm -f -- "$dir/train.ark"
  run_one fit train-backend --thrift="$thrift" --cascade-loss="$cascade_loss" --unknown="${strangers[*]}" \
    --train=data/train --checked="$dir/train.ark" "${scorer_options[@]}" "${backend_options[@]}" \
    data/dev exp "$dir/dev" "$model"
  forget_step "$exp/report" # its figures are another model's now
  end_step
fi

# The report, which also shows the clips' files, MMI's iterations, and the settings of all that led to the model.
ask find_ancestors "$exp" "$exp/backend" # sets ancestor_stamps
# shellcheck disable=SC2034  # the stamp reads it, since the page finds the clips from here
place=$PWD
# shellcheck disable=SC2034  # and this, since a file's checksum does not tell its name
outside_scores=${scores[*]}
dir=$exp/report options=(names tested place outside_scores)
inputs=("$exp/backend/.stamp" "${ancestor_stamps[@]}" "$model" "$exp/backend/dev/"*.ark data/train/wav.scp)
outputs=("$exp"/{results.tsv,suspects.tsv,report.html} "$dir"/{intervals,languages,det,learning}.tsv)
for folder in "${folders[@]}"; do
  if [[ -f $folder/convergence.tsv ]]; then inputs+=("$folder/convergence.tsv"); fi
done
outside=("${scores[@]%%=*}") fused=() inputs+=("${scores[@]#*=}")
if ((${#scores[@]})); then outside+=(with-outside); fi
for set in "${sets[@]}"; do
  inputs+=("data/$set/wav.scp")
  for name in "${outside[@]}"; do fused+=("$exp/backend/$set/$name.ark"); done
  if [[ $set != dev ]]; then add_set "$set"; fi
done
if step_is_stale "${inputs[@]}" -- "${outputs[@]}" "${fused[@]}"; then
  rm -f -- "${fused[@]}" # or they would outlive a failure, and then their name
  for set in "${sets[@]}"; do
    if [[ $set == dev ]]; then continue; fi # its scores come from fits that left the speaker out
    run_one "$set" apply-backend "${scorer_options[@]}" "$model" "data/$set" "$exp/backend/$set"
  done
  if ((${#scores[@]})); then
    run_one outside fuse-scores "${scores_options[@]}" "$model" "$exp/backend" "${data_dirs[@]}"
  fi
  run_one results make-report --model="$model" --train=data/train --outside="${outside[*]}" "$exp" "${data_dirs[@]}"
  end_step
fi
