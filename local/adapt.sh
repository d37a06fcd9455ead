#!/usr/bin/env bash
# Adapts every system of a model to a labelled sample of all its languages and any new ones, writes WORK/exp/final.lid,
# and says whether that is better. On such a sample `pylid adapt` and `pylid add-language` run this in a scratch folder.
#
# usage: local/adapt.sh --model MODEL --corpus PATH --dir WORK [OPTION...]
#  e.g.: local/adapt.sh --model exp/final.lid --corpus my_calls.csv --dir calls --cmd utils/run_sge
#
# --model-labelled  true if the labels are from `pylid label-clips`: no figures are shown
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/experiment.sh
. "$PYLID_ROOT/utils/experiment.sh"

own_defaults=(model= model_labelled=false dev_share=0.33 test_share=0 mmi_iterations=4 mmi_inertia=20 ehmm_evaluation=same)
read_experiment "$@"
[[ $model && $corpus ]] || die "give --model and --corpus; see $0 --help"
[[ -z $unlabelled ]] || die "--unlabelled is for run.sh and pylid adapt; here, give the list that pylid label-clips writes"
[[ ! -e $dir/exp/vad || -d $dir/exp/old ]] || die "$dir holds an experiment; choose another --dir"
enter_work_directory
remember_settings
pylid unpack-model "$model" exp

run local/prepare_data.sh "${test_options[@]}" --known-languages "$(<exp/old/languages)" "$corpus" exp/data
mapfile -t sets <data/sets
for set in "${sets[@]}"; do run steps/find_speech.sh exp/vad/final.mdl "data/$set" "exp/vad/$set"; done
for features in $(<exp/old/features); do run steps/make_features.sh "exp/$features"; done

# Each method is the column `adapts` of pylid/systems/table.py. Networks and fusion are fitted in the last step.
mapfile -t plan <exp/old/plan
for line in "${plan[@]}"; do
  read -r method old new features gaussians <<<"$line"
  case $method in
    map) run steps/train_map.sh data/train "$old" "$new" ;;
    mmi | mce)
      run steps/train_map.sh data/train "$old" "$new/map"
      run steps/train_mmi.sh --criterion "$method" data/train data/dev "$new/map" "$new"
      ;;
    ehmm)
      mkdir -p -- "$new/start"
      pylid ehmm-rebase "$old/final.mdl" "$gaussians/final.mdl" "$new/start/final.mdl"
      run steps/train_ehmm.sh data/train "$new/start" "$new"
      ;;
    linear) run steps/train_bn_linear.sh --dev data/dev --init "$old/final.mdl" data/train "exp/$features" "$new" ;;
    quadratic) run steps/train_quadratic.sh --dev data/dev --init "$old/final.mdl" data/train "$new" ;;
    pretrained) run steps/train_pretrained.sh --dev data/dev --init "$old/final.mdl" data/train "exp/$features" "$new" ;;
    phones) run steps/adapt_phones.sh data/train "$old/final.mdl" "$new" ;;
    pprlm) run steps/train_pprlm.sh --init "$old/final.mdl" data/train exp "$new" ;;
    *) die "$model: ${old##*/} cannot be adapted; train a model without it" ;;
  esac
done
old_loss=$(<exp/old/cascade_loss)
run steps/score_and_export.sh --cascade-loss "${old_loss:-$cascade_loss}" "${scores_options[@]}" "$(<exp/old/systems)" exp
# On model-labelled clips, figures would only show how far the model agrees with itself.
if [[ $model_labelled == false ]]; then pylid check-adapted "$model" data/dev exp; fi
