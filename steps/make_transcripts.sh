#!/usr/bin/env bash
# Turns DATA/text into phones, in DIR/phones.txt, wherever --lexicon or a voice of espeak-ng covers it.
#
# usage: steps/make_transcripts.sh [OPTION...] DATA DIR
#  e.g.: steps/make_transcripts.sh --lexicon lexicon data/train exp/transcripts
lexicon=''
settings=(use_text) options=(lexicon)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments data dir -- "$@"

inputs=("$data/utt2lang")
if [[ -f $data/text ]]; then inputs+=("$data/text"); fi
if [[ -f $data/text ]] && espeak=$(command -v espeak-ng); then inputs+=("$espeak"); fi # it may come later
if [[ $lexicon ]]; then
  lexicons=("$lexicon"/*.txt)
  ((${#lexicons[@]} > 0)) || die "--lexicon $lexicon: give a folder of <language>.txt files"
  inputs+=("${lexicons[@]}")
fi

begin_step "${inputs[@]}" -- "$dir/phones.txt"
if $use_text && [[ -f $data/text ]]; then
  fan_out transcribe make-transcripts --lexicon="$lexicon" "$data" "$dir/tmp/$JOB.txt"
  merge "$dir/tmp/$JOB.txt" "$dir/phones.txt"
else
  write_file "$dir/phones.txt" </dev/null
fi
echo "$dir: $(wc -l <"$dir/phones.txt") of $(wc -l <"$data/utt2lang") clips have usable text"
end_step
