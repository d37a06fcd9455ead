#!/usr/bin/env bash
# Trains the system pprlm over the --tokenisers, each EXP/<name>/final.mdl; learns EXP/units if they include it.
# With --init, adapts that system to TRAIN instead, which has all of its languages and perhaps new ones.
#
# usage: steps/train_pprlm.sh [OPTION...] TRAIN EXP DIR
#  e.g.: steps/train_pprlm.sh --tokenisers seed,units,ppr data/train exp exp/pprlm
#        steps/train_pprlm.sh --init old/exp/pprlm/final.mdl data/train exp exp/pprlm
init=''
settings=(tokenisers units units_passes units_lm_weight ngram_order ngram_smoothing ridge_penalty ridge_examples)
options=(init)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train exp dir -- "$@"

models=()
if [[ -z $init ]]; then
  for name in ${tokenisers//,/ }; do models+=("$exp/$name/final.mdl"); done
fi
if [[ -z $init && $tokenisers == *units* ]]; then
  run steps/train_phones.sh --pooled true --seed-units "$units" --phone-passes "$units_passes" \
    --lm-weight "$units_lm_weight" "$train" "$exp/mfcc" "$exp/units"
fi

begin_step "$train/mfcc.scp" "${models[@]}" "$init" -- "$dir/final.mdl"
start=$dir/tmp/0.mdl
if [[ $init ]]; then
  write_file "$start" <"$init"
else
  run_one start pprlm-init --order="$ngram_order" --smoothing="$ngram_smoothing" "$start" "${models[@]}"
fi
gather gather pprlm-acc-stats --examples="$ridge_examples" "$start" "$train"
update estimate pprlm-est --penalty="$ridge_penalty" "$start" "$dir/final.mdl"
end_step
