#!/usr/bin/env bash
# Estimates the HLDA transform, with the Gaussians of the model in CLASSES as classes.
#
# usage: steps/estimate_hlda.sh [OPTION...] TRAIN CLASSES DIR
#  e.g.: steps/estimate_hlda.sh --hlda-dimension 42 data/train exp/ml exp/hlda/transform
settings=(hlda_dimension hlda_smoothing) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train classes dir -- "$@"

find_features "$classes/final.mdl"
begin_step "$train/$features.scp" "$classes/final.mdl" -- "$dir/final.mat"
gather gather hlda-acc-stats "$classes/final.mdl" "$train"
update estimate hlda-est --dimension="$hlda_dimension" --smoothing="$hlda_smoothing" "$dir/final.mat"
end_step
