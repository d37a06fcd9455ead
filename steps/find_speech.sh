#!/usr/bin/env bash
# End-points a data directory. Except in train, also plans its trials of fixed lengths.
#
# usage: steps/find_speech.sh [OPTION...] ENDPOINTER DATA DIR
#  e.g.: steps/find_speech.sh exp/vad/final.mdl data/dev exp/vad/dev
settings=(durations) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments endpointer data dir -- "$@"
[[ ${data##*/} != train ]] || durations=''
[[ ${data##*/} == dev ]] && openings=true || openings=false

mapfile -t inputs < <(audio_files "$data" && ls -- "$data"/utt2{spk,lang,conditio[n]})
begin_step "$endpointer" "${inputs[@]}" -- "$data"/{vad.scp,speech_segments,utt2num_frames,cuts/pieces}
mkdir -p -- "$dir/ark"
fan_out find find-speech "$endpointer" "$data" "ark,scp:$dir/ark/JOB.ark,$dir/tmp/JOB.scp" \
  "$dir/tmp/segments.JOB.txt" "$dir/tmp/frames.JOB.txt"
merge "$dir/tmp/JOB.scp" "$data/vad.scp"
merge "$dir/tmp/segments.JOB.txt" "$data/speech_segments"
merge "$dir/tmp/frames.JOB.txt" "$data/utt2num_frames"
pylid make-cuts --durations="$durations" --openings="$openings" "$data"
end_step
