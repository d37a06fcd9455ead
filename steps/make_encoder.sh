#!/usr/bin/env bash
# Writes the pretrained system's front end, fetching its checkpoint if need be.
#
# usage: steps/make_encoder.sh [OPTION...] DIR
#  e.g.: steps/make_encoder.sh --pretrained openai/whisper-base exp/encoder
settings=(pretrained bandwidth pretrained_layers) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments dir -- "$@"

weights=()
if [[ -f $pretrained/model.safetensors ]]; then weights=("$pretrained/model.safetensors"); fi
begin_step "${weights[@]}" -- "$dir/final.mdl"
# Not a job: a cluster's nodes are often cut off from the network.
pylid make-encoder --bandwidth="$bandwidth" --layers="$pretrained_layers" -- "$pretrained" "$dir/final.mdl"
end_step
