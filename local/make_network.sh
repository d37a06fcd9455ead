#!/usr/bin/env bash
# Distils a network from Whisper on any audio, labelled or not, and trains a speech detector beside it.
# It leaves WORK/network.mdl and WORK/detector.mdl. If it is stopped, the same command goes on from there.
#
# usage: local/make_network.sh [OPTION...] AUDIO[:AUDIO...] WORK
#  e.g.: local/make_network.sh --music sounds/music.list --noise sounds/noise.list calls:field.tsv network
#
# AUDIO is a folder, a list of files or a corpus; so are --music, --noise and --hold-out, and each takes several.
# --music, --noise  what is put behind the speech, and what the detector learns to refuse; see local/fetch_sounds.sh
# --hold-out        corpora whose clips and speakers are never used
# --detector-steps  0 trains no detector
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"

teacher=openai/whisper-small steps=6000 detector_steps=2000 music='' noise='' hold_out='' threads=1
options=(teacher steps detector_steps music noise hold_out threads)
read_arguments audio work -- "$@"
((detector_steps == 0)) || [[ $music && $noise ]] ||
  die "a detector needs --music and --noise; run local/fetch_sounds.sh, or give --detector-steps 0"
run utils/setup.sh distil pretrained demo

mkdir -p -- "$work/log"
inputs=$(printf '%s\n' "$audio" "$hold_out" "$music" "$noise" "$teacher")
[[ -f $work/inputs ]] || write_file "$work/inputs" <<<"$inputs"
[[ $(<"$work/inputs") == "$inputs" ]] || die "$work was begun on other audio or another teacher; choose another WORK"

distil=(env "PYTHONPATH=$PYLID_ROOT/local" python -m distil)
in_jobs() {
  quote_for_runner "${distil[@]}" "$1" "--job=JOB/$nj" "${@:2}"
  "${runner[@]}" "JOB=1:$nj" "$work/log/$1.JOB.log" "${quoted[@]}"
}

echo "== Stage 0: speech, music and noise"
in_jobs gather --hold-out="$hold_out" "$audio" "$work"
"${distil[@]}" sounds "$music" "$work/music"
"${distil[@]}" sounds "$noise" "$work/noise"

echo "== Stage 1: the teacher's targets"
"${distil[@]}" teacher "$teacher" "$work" # not a job: a cluster's nodes are often cut off from the network
in_jobs teacher "$teacher" "$work"

echo "== Stage 2: the network"
export OMP_NUM_THREADS=$threads MKL_NUM_THREADS=$threads
export MALLOC_MMAP_THRESHOLD_=4000000000 MALLOC_TRIM_THRESHOLD_=4000000000 # or each step faults its memory in again
"${distil[@]}" network --steps="$steps" "$work"
"${distil[@]}" export "$work"

if ((detector_steps)); then
  echo "== Stage 3: the detector"
  "${distil[@]}" detector --steps="$detector_steps" "$work"
fi
echo "== Done ($SECONDS s)"
