#!/usr/bin/env bash
# Distils a network from Whisper on any audio, labelled or not, and leaves it in WORK/network.mdl. With --sounds
# it also trains a speech detector, WORK/detector.mdl. If it is stopped, the same command goes on from there.
#
# usage: local/make_network.sh [OPTION...] AUDIO[:AUDIO...] WORK
#  e.g.: local/make_network.sh --sounds sounds calls:field.tsv network
#
# AUDIO             a folder, a list of files, or a corpus, of which only the train split is used
# --sounds          a folder with the lists of local/fetch_sounds.sh: what is put behind the speech, and is not speech
# --hold-out        corpora, with colons between, whose clips and speakers are never used
# --detector-steps  0 trains no detector
# --threads         for training; stages 0 and 1 are --nj jobs of --cmd
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"

teacher=openai/whisper-small steps=6000 detector_steps=8000 sounds='' hold_out='' threads=1
options=(teacher steps detector_steps sounds hold_out threads)
read_arguments audio work -- "$@"
for count in "$steps" "$detector_steps" "$threads"; do
  [[ $count =~ ^[0-9]+$ ]] || die "'$count' is no whole number; see $0 --help"
done
[[ -z $sounds || -f $sounds/music.list ]] || die "$sounds: has no music.list; run: local/fetch_sounds.sh '$sounds'"
run utils/setup.sh distil pretrained demo

mkdir -p -- "$work/log"
inputs=$(printf '%s\n' "$audio" "$hold_out" "$sounds" "$teacher")
[[ -f $work/inputs ]] || write_file "$work/inputs" <<<"$inputs"
[[ $(<"$work/inputs") == "$inputs" ]] || die "$work was begun on other audio or another teacher; choose another WORK"

distil=(env "PYTHONPATH=$PYLID_ROOT/local" python -P -m distil)

# in_jobs PART ARGUMENT...: nj jobs of a module of local/distil.
in_jobs() {
  ask plan_command "$cmd" 3G "${distil[@]}" "$1" "--job=$JOB/$nj" "${@:2}"
  "${job_runner[@]}" "$JOB=1:$nj" "$work/log/$1.$JOB.log" "${job_command[@]}"
}

echo "== Stage 0: speech, music and noise"
in_jobs gather --hold-out="$hold_out" -- "$audio" "$work"
for kind in music noise songs calls; do
  lists=()
  if [[ $sounds ]]; then lists=("$sounds/$kind.list"); fi
  "${distil[@]}" sounds -- "$work/$kind" "${lists[@]}"
done

echo "== Stage 1: the teacher's targets"
# Not a job: a cluster's nodes are often cut off from the network.
[[ -f $work/teacher.mdl ]] || pylid make-encoder --bandwidth=wide -- "$teacher" "$work/teacher.mdl"
"${distil[@]}" teacher -- "$work/teacher.mdl" "$work"
in_jobs teacher -- "$work/teacher.mdl" "$work"

echo "== Stage 2: the network"
export OMP_NUM_THREADS=$threads MKL_NUM_THREADS=$threads
export MALLOC_MMAP_THRESHOLD_=4000000000 MALLOC_TRIM_THRESHOLD_=4000000000 # or each step faults its memory in again
"${distil[@]}" network --steps="$steps" -- "$work"
"${distil[@]}" export -- "$work"

if [[ $sounds && $detector_steps != 0 ]]; then
  echo "== Stage 3: the detector"
  "${distil[@]}" detector --steps="$detector_steps" -- "$work"
fi
echo "== Done ($SECONDS s)"
