#!/usr/bin/env bash
# Writes the end-pointer: by level or, with --endpoint-model, by an earlier run's phone recogniser.
#
# usage: steps/make_endpointer.sh [OPTION...] DIR
#  e.g.: steps/make_endpointer.sh --endpoint-model old/exp/final.lid exp/vad
endpoint_model=''
settings=() options=(endpoint_model)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments dir -- "$@"

begin_step "$endpoint_model" -- "$dir/final.mdl"
pylid make-endpointer --recogniser="$endpoint_model" "$dir/final.mdl"
end_step
