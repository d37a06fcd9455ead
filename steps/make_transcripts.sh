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

lexicons=()
[[ -z $lexicon ]] || lexicons=("$lexicon"/*.txt)
[[ -z $lexicon || ${#lexicons[@]} != 0 ]] || die "--lexicon $lexicon: give a folder of <language>.txt files"
begin_step "$data"/{utt2lang,tex[t]} "${lexicons[@]}" -- "$dir/phones.txt"
if $use_text && [[ -f $data/text ]]; then
  [[ -z $lexicon ]] || ln -sfnr -- "$lexicon" "$dir/tmp/lexicon" # the runner would replace JOB in a user's path
  fan_out transcribe make-transcripts --lexicon="${lexicon:+$dir/tmp/lexicon}" "$data" "$dir/tmp/JOB.txt"
  rm -f -- "$dir/tmp/lexicon"
  merge "$dir/tmp/JOB.txt" "$dir/phones.txt"
else
  write_file "$dir/phones.txt" </dev/null
fi
echo "$dir: $(wc -l <"$dir/phones.txt") of $(wc -l <"$data/utt2lang") clips have usable text"
end_step
