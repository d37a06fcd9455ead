#!/usr/bin/env bash
# Trains a GMM a language by EM or, with --pooled true, one background model for them all.
# It reads TRAIN/<features>.scp, and so does every system that is trained from it.
#
# usage: steps/train_ml.sh [OPTION...] TRAIN DIR
#  e.g.: steps/train_ml.sh --ml-gaussians 2048 data/train exp/ml
pooled=false features=feats transform=''
settings=(ml_gaussians gaussians ml_iterations variance_floor shortlist) options=(pooled features transform)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train dir -- "$@"
if $pooled; then
  size=$gaussians unused=(ml_gaussians)
else
  size=$ml_gaussians unused=(gaussians shortlist)
fi

begin_step "$train/$features.scp" "$transform" -- "$dir/final.mdl"
shared=(--variance-floor="$variance_floor" --transform="$transform")
for ((i = 0; i <= ml_iterations; i++)); do
  if [[ -f $dir/tmp/$i.mdl ]]; then continue; fi # made before a kill
  if ((i == 0)); then
    gather grow lid-init-stats --pooled="$pooled" --gaussians="$size" --features="$features" "${shared[@]}" "$train"
  else
    gather "gather.$i" lid-acc-stats "$dir/tmp/$((i - 1)).mdl" "$train"
  fi
  update "iteration.$i" lid-est --shortlist="$shortlist" "${shared[@]}" "$dir/tmp/$i.mdl"
  show_progress $((i + 1)) $((ml_iterations + 1))
done
write_file "$dir/final.mdl" <"$dir/tmp/$ml_iterations.mdl"
pylid extract-gmms "$dir/final.mdl" "$dir/gmms"
end_step
