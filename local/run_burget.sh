#!/usr/bin/env bash
# Reruns the experiments of Burget et al. (2006) on any corpus, and writes WORK/tables.md and WORK/figures.png:
# Table 1, SDC with and without statics, Figure 1, Figure 2, Table 2 and Table 3, and MCE beside MMI.
#
# usage: local/run_burget.sh [OPTION...] CORPUS WORK
#  e.g.: local/run_burget.sh --mmi-iterations 6 calls.csv burget
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"

ml_sizes="128 256 512 1024 2048" mmi_sizes="128 256 512" hlda_sizes="28 35 42 49 56" statics_size=512
mmi_iterations=10
options=(ml_sizes mmi_sizes hlda_sizes statics_size mmi_iterations test) # test: as in run.sh
read_arguments corpus work -- "$@"
base=${mmi_sizes%% *} # the first size

# Each front end has a work directory of its own. As in the paper, MMI starts from the ML models.
prepare() {
  run run.sh --corpus "$corpus" "${test_options[@]}" --dir "$work/$1" --nj "$nj" --cmd "$cmd" --stop-stage 2 \
    --systems ml --mmi-init ml --mmi-iterations "$mmi_iterations" "${@:2}"
  cd -- "$work/$1"
  systems=()
}

train_ml() {
  for size; do
    [[ " ${systems[*]} " != *" ml$size "* ]] || continue
    run steps/train_ml.sh --ml-gaussians "$size" data/train "exp/ml$size"
    systems+=("ml$size")
  done
}

table_1() {
  for size in $mmi_sizes; do
    train_ml "$size"
    run steps/train_mmi.sh data/train data/dev "exp/ml$size" "exp/mmi$size"
    systems+=("mmi$size")
  done
  for size in $ml_sizes; do train_ml "$size"; done
}

with_sdc() {
  prepare sdc
  table_1
  run steps/train_mmi.sh --criterion mce data/train data/dev "exp/ml$base" exp/mce
  for size in $hlda_sizes; do
    run steps/train_hlda.sh --hlda-dimension "$size" --ml-gaussians "$base" data/train data/dev "exp/ml$base" "exp/hlda$size"
    systems+=("hlda$size")
  done
  run steps/train_ehmm.sh data/train "exp/mmi$base" exp/ehmm
  run steps/train_ehmm.sh --ehmm-evaluation full data/train "exp/mmi$base" exp/ehmm-full
  run steps/train_ehmm.sh data/train "$(python "$PYLID_ROOT/local/burget_tables.py" --best-hlda "$hlda_sizes" .)" exp/hlda-ehmm
  run steps/score_and_export.sh "${systems[*]} mce ehmm ehmm-full hlda-ehmm" exp
}

with_mfcc38() {
  prepare mfcc38 --feature-kind mfcc38 --rasta-pole 0
  table_1
  run steps/score_and_export.sh "${systems[*]}" exp
}

without_statics() {
  prepare no-statics --statics false
  train_ml "$statics_size"
  run steps/score_and_export.sh "${systems[*]}" exp
}

(with_sdc)
(with_mfcc38)
(without_statics)
python "$PYLID_ROOT/local/burget_tables.py" "$work"
