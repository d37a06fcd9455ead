#!/usr/bin/env bash
# End-points a data directory. Except in train, also plans its trials of fixed lengths.
#
# usage: steps/find_speech.sh [OPTION...] ENDPOINTER DATA DIR
#  e.g.: steps/find_speech.sh exp/vad/final.mdl data/dev exp/vad/dev
settings=(durations) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments endpointer data dir -- "$@"

unused=(durations) # only the cuts depend on it
if step_is_stale "$endpointer" "$data" -- "$data"/{vad.scp,speech_segments,utt2num_frames}; then
  mkdir -p -- "$dir/ark"
  fan_out find find-speech "$endpointer" "$data" "ark,scp:$dir/ark/$JOB.ark,$dir/tmp/$JOB.scp" \
    "$dir/tmp/segments.$JOB.txt" "$dir/tmp/frames.$JOB.txt"
  merge "$dir/tmp/$JOB.scp" "$data/vad.scp"
  merge "$dir/tmp/segments.$JOB.txt" "$data/speech_segments"
  merge "$dir/tmp/frames.$JOB.txt" "$data/utt2num_frames"
  end_step
fi

dir=$dir/cuts unused=() openings=false
case ${data##*/} in
  train) durations='' ;;
  dev | dev.unknown) openings=true ;;
esac
begin_step "$data/vad.scp" data/train/utt2lang -- "$data/cuts/pieces"
pylid make-cuts --durations="$durations" --openings="$openings" data/train "$data"
end_step
