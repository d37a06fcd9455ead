#!/usr/bin/env bash
# Estimates HLDA from the model in CLASSES, then trains by ML and by MMI in that space.
#
# usage: steps/train_hlda.sh [OPTION...] TRAIN DEV CLASSES DIR
#  e.g.: steps/train_hlda.sh --hlda-dimension 42 data/train data/dev exp/map exp/hlda
settings=(hlda_dimension mmi_init ml_gaussians gaussians) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train dev classes dir -- "$@"

run steps/estimate_hlda.sh --hlda-dimension "$hlda_dimension" "$train" "$classes" "$dir/transform"
find_features "$classes/final.mdl"
space=(--features "$features" --transform "$dir/transform/final.mat")
if [[ $mmi_init == ml ]]; then
  run steps/train_ml.sh --ml-gaussians "$ml_gaussians" "${space[@]}" "$train" "$dir/ml"
else
  run steps/train_ml.sh --pooled true --gaussians "$gaussians" "${space[@]}" "$train" "$dir/ubm"
  run steps/train_map.sh "$train" "$dir/ubm" "$dir/map"
fi
run steps/train_mmi.sh "$train" "$dev" "$dir/$mmi_init" "$dir"
