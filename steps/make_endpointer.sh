#!/usr/bin/env bash
# Writes the end-pointer.
#
# usage: steps/make_endpointer.sh [OPTION...] DIR
#  e.g.: steps/make_endpointer.sh exp/vad
settings=() options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments dir -- "$@"

begin_step -- "$dir/final.mdl"
pylid make-endpointer "$dir/final.mdl"
end_step
