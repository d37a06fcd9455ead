#!/usr/bin/env bash
# Writes the pretrained system's front end: its checkpoint, which is fetched if need be, in 8 bits.
#
# usage: steps/make_encoder.sh [OPTION...] DIR
#  e.g.: steps/make_encoder.sh --pretrained openai/whisper-base exp/encoder
settings=(pretrained bandwidth pretrained_layers pretrained_decoder) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments dir -- "$@"

weights=()
if [[ -d $pretrained ]]; then mapfile -t weights < <(find "$pretrained/" -maxdepth 1 -name '*.safetensors*' | sort); fi
begin_step "${weights[@]}" -- "$dir/final.mdl"
# Not a job: a cluster's nodes are often cut off from the network.
pylid make-encoder --bandwidth="$bandwidth" --layers="$pretrained_layers" --decoder="$pretrained_decoder" \
  -- "$pretrained" "$dir/final.mdl"
end_step
