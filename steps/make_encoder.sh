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
[[ ! -f $pretrained/model.safetensors ]] || weights+=("$pretrained/model.safetensors")
begin_step "${weights[@]}" -- "$dir/final.mdl"
# Not a job: a cluster's nodes are often cut off from the network.
pylid make-encoder --bandwidth="$bandwidth" --layers="$pretrained_layers" -- "$pretrained" "$dir/final.mdl"
end_step
