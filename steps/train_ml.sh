#!/usr/bin/env bash
# Trains a GMM a language by EM or, with --pooled true, one background model for them all.
#
# usage: steps/train_ml.sh [OPTION...] TRAIN DIR
#  e.g.: steps/train_ml.sh --ml-gaussians 2048 data/train exp/ml
pooled=false transform=''
settings=(ml_gaussians gaussians ml_iterations variance_floor shortlist) options=(pooled transform)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train dir -- "$@"
if $pooled; then ml_gaussians=''; else gaussians='' shortlist=false; fi # what plays no part does not make it stale

begin_step "$train/feats.scp" ${transform:+"$transform"} -- "$dir/final.mdl"
shared=(--variance-floor="$variance_floor" --transform="$transform")
for ((i = 0; i <= ml_iterations; i++)); do
  [[ ! -f $dir/tmp/$i.mdl ]] || continue
  if ((i == 0)); then
    gather grow lid-init-stats --pooled="$pooled" --gaussians="$ml_gaussians$gaussians" "${shared[@]}" "$train"
  else
    gather "gather.$i" lid-acc-stats "$dir/tmp/$((i - 1)).mdl" "$train"
  fi
  update "iteration.$i" lid-est --shortlist="$shortlist" "${shared[@]}" "$dir/tmp/$i.mdl"
done
write_file "$dir/final.mdl" <"$dir/tmp/$ml_iterations.mdl"
pylid extract-gmms "$dir/final.mdl" "$dir/gmms"
end_step
