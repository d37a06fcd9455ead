#!/usr/bin/env bash
# Writes the end-pointer: a built-in one or, with --endpoint-model, a detector.mdl of your own or an earlier
# run's phone recogniser.
#
# usage: steps/make_endpointer.sh [OPTION...] DIR
#  e.g.: steps/make_endpointer.sh --endpoint-model old/exp/final.lid exp/vad
endpoint_model=''
settings=(endpointer) options=(endpoint_model)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments dir -- "$@"

begin_step "$endpoint_model" -- "$dir/final.mdl"
pylid make-endpointer --kind="$endpointer" --model="$endpoint_model" "$dir/final.mdl"
end_step
