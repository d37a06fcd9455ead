#!/usr/bin/env bash
# Writes a front end on the network: its bottleneck features or, with --pooled true, its pooled units.
#
# usage: steps/make_bottleneck.sh [OPTION...] DIR
#  e.g.: steps/make_bottleneck.sh --network my_network/network.mdl exp/bn
pooled=false
settings=(network) options=(pooled)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments dir -- "$@"

begin_step "$network" -- "$dir/final.mdl"
pylid make-bottleneck --network="$network" --pooled="$pooled" -- "$dir/final.mdl"
end_step
