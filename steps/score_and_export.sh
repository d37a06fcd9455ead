#!/usr/bin/env bash
# Scores dev and the test sets with each system, fits the back ends on dev, and writes EXP/final.lid,
# EXP/results.tsv and EXP/report.html. A system's model is EXP/<name>/final.mdl.
#
# usage: steps/score_and_export.sh [OPTION...] SYSTEMS EXP
#  e.g.: steps/score_and_export.sh "ml mmi fusion" exp
settings=() options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments names exp -- "$@"

mapfile -t sets < <(grep -vx train data/sets)
scorers=() backends=() models=() scores=() calibrated=()
for name in $names; do
  calibrated+=("$exp/backend/SET/$name.ark")
  case $name in
    fusion) backends+=(--fusion) && continue ;;
    ppr) backends+=(--network=ppr=ppr-min) && continue ;;
    ppr-min) folder=$exp/ppr ;;
    *) folder=$exp/$name ;;
  esac
  for set in "${sets[@]}"; do run steps/score.sh "$folder" "data/$set"; done
  scorers+=("--scorer=$name=$folder") models+=("$folder/final.mdl") scores+=("$folder/scores/SET/scores.ark")
done

export_model() {
  dir=$exp/backend options=(names)
  begin_step "${models[@]}" "${scores[@]/SET/dev}" data/dev/vad.scp -- "$exp/final.lid" "${calibrated[@]/SET/dev}"
  run_one fit train-backend "${scorers[@]}" "${backends[@]}" data/dev exp "$dir/dev" "$exp/final.lid"
  forget_step "$exp/report" # its figures are another model's now
  end_step
}

report() {
  dir=$exp/report options=(names)
  inputs=("$exp/final.lid" "${calibrated[@]/SET/dev}") made=()
  for set in "${sets[@]}"; do inputs+=("${scores[@]/SET/$set}" "data/$set/vad.scp"); done
  for set in "${sets[@]}"; do [[ $set == dev ]] || made+=("${calibrated[@]/SET/$set}"); done
  begin_step "${inputs[@]}" -- "$exp"/{results.tsv,report.html} "$dir"/{intervals,languages,det}.tsv "${made[@]}"
  for set in "${sets[@]}"; do
    [[ $set == dev ]] || run_one "$set" apply-backend "${scorers[@]}" "$exp/final.lid" "data/$set" "$exp/backend/$set"
  done
  run_one results make-report "$exp" "${sets[@]/#/data/}"
  end_step
}

(export_model)
(report)
pylid show "$exp/results.tsv"
