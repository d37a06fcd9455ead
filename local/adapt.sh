#!/usr/bin/env bash
# Adapts every system of a model to a labelled sample, which may hold new languages, and writes
# WORK/exp/final.lid. `pylid adapt` and `pylid add-language` run this in a scratch folder.
#
# usage: local/adapt.sh --model MODEL --corpus PATH --dir WORK [OPTION...]
#  e.g.: local/adapt.sh --model exp/final.lid --corpus my_calls.csv --dir calls --cmd utils/run_sge
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/experiment.sh
. "$PYLID_ROOT/utils/experiment.sh"

model=''
experiment_options+=(model)
other_defaults=(dev_share=0.33 test_share=0 mmi_iterations=4 mmi_inertia=20)
read_experiment "$@"
[[ $model && $corpus ]] || die "give --model and --corpus; see $0 --help"
[[ ! -e $dir/exp/vad || -d $dir/exp/old ]] || die "$dir holds an experiment; choose another --dir"
enter_work_directory
mkdir -p exp/old
parts=$(pylid unpack-model "$model" exp)
{ read -r systems && read -r feature_names && read -r languages; } <<<"$parts"

run local/prepare_data.sh "${test[@]/#/--test=}" --known-languages "$languages" "$corpus" exp/data
mapfile -t sets <data/sets
for set in "${sets[@]}"; do run steps/find_speech.sh exp/vad/final.mdl "data/$set" "exp/vad/$set"; done
for features in $feature_names; do run steps/make_features.sh "exp/$features"; done

for name in $systems; do
  case $name in
    ml | map) run steps/train_map.sh data/train "exp/old/$name" "exp/$name" ;;
    mmi | mce | hlda)
      run steps/train_map.sh data/train "exp/old/$name" "exp/$name/map"
      run steps/train_mmi.sh --criterion "${name/hlda/mmi}" data/train data/dev "exp/$name/map" "exp/$name"
      ;;
    ehmm | hlda-ehmm)
      [[ $name == ehmm ]] && gaussians_of=mmi || gaussians_of=hlda
      mkdir -p "exp/$name/start"
      pylid ehmm-rebase "exp/old/$name/final.mdl" "exp/$gaussians_of/final.mdl" "exp/$name/start/final.mdl"
      run steps/train_ehmm.sh data/train "exp/$name/start" "exp/$name"
      ;;
    pretrained) run steps/train_pretrained.sh --init exp/old/pretrained/final.mdl data/train exp/encoder exp/pretrained ;;
    ppr-min) run steps/adapt_phones.sh data/train exp/old/ppr-min/final.mdl exp/ppr ;;
    pprlm) run steps/train_pprlm.sh --init exp/old/pprlm/final.mdl data/train exp exp/pprlm ;;
    ppr | fusion) ;; # fitted on dev, in the last step
    *) die "$model: the system $name cannot be adapted; train a model without it" ;;
  esac
done
run steps/score_and_export.sh "$systems" exp
