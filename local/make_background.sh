#!/usr/bin/env bash
# Fits the tables of other languages for one encoder. --unknown, add-language and an untrained checkpoint use those
# in the package, and those in the folder that PYLID_BACKGROUNDS names.
#
# usage: local/make_background.sh [OPTION...] CORPUS[:CORPUS...] WORK
#  e.g.: local/make_background.sh --pretrained openai/whisper-base --hold-out az,da world.tsv:open12.tsv background
#
# CORPUS        many languages, labelled by their ISO 639 codes; only the train split is used
# --pretrained  a Whisper checkpoint; without it, the built-in network or --network
# --out         the folder that receives them; by default WORK
# --clips       the most of a language
# --hold-out    languages to leave out, so that the tables can be tested on them
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"

pretrained='' network='' clips=24 hold_out='' out=''
options=(pretrained network clips hold_out out)
read_arguments corpora work -- "$@"
mkdir -p -- "$work/log"

if [[ $pretrained ]]; then
  run utils/setup.sh pretrained
  pylid make-encoder --bandwidth=wide -- "$pretrained" "$work/encoder.mdl"
else
  run utils/setup.sh
  pylid make-bottleneck --pooled=true --network="$network" -- "$work/encoder.mdl"
fi

part=(env "PYTHONPATH=$PYLID_ROOT/local" python -P -m backgrounds)
ask plan_command "$cmd" 3G "${part[@]}" gather "--job=$JOB/$nj" --clips="$clips" --hold-out="$hold_out" \
  -- "$work/encoder.mdl" "$corpora" "$work/rows.$JOB.npz"
"${job_runner[@]}" "$JOB=1:$nj" "$work/log/gather.$JOB.log" "${job_command[@]}"

rows=()
for ((job = 1; job <= nj; job++)); do rows+=("$work/rows.$job.npz"); done
"${part[@]}" fit -- "$work/encoder.mdl" "${out:-$work}" "${rows[@]}"
