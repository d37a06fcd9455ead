#!/usr/bin/env bash
# Turns each GMM of the model in INIT into an ergodic HMM, and trains its transitions by ML.
#
# usage: steps/train_ehmm.sh [OPTION...] TRAIN INIT DIR
#  e.g.: steps/train_ehmm.sh --ehmm-evaluation full data/train exp/mmi exp/ehmm
settings=(ehmm_iterations ehmm_smoothing ehmm_evaluation) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train init dir -- "$@"

find_features "$init/final.mdl"
begin_step "$train/$features.scp" "$train/vad.scp" "$init/final.mdl" -- "$dir/final.mdl"
write_file "$dir/tmp/0.mdl" <"$init/final.mdl"
for ((i = 1; i <= ehmm_iterations; i++)); do
  if [[ -f $dir/tmp/$i.mdl ]]; then continue; fi # made before a kill
  gather "gather.$i" ehmm-acc-stats "$dir/tmp/$((i - 1)).mdl" "$train"
  update "iteration.$i" ehmm-est --smoothing="$ehmm_smoothing" --evaluation="$ehmm_evaluation" \
    "$init/final.mdl" "$dir/tmp/$i.mdl"
  show_progress "$i" "$ehmm_iterations"
done
write_file "$dir/final.mdl" <"$dir/tmp/$ehmm_iterations.mdl"
end_step
