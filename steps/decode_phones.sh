#!/usr/bin/env bash
# Recognises a set's phones with the model in MODEL, and writes DIR/text (a line a clip), DIR/ali.txt (a text
# archive with the number of each speech frame's phone), DIR/phones.txt (those numbers) and DATA/phones.ctm.
#
# usage: steps/decode_phones.sh [OPTION...] MODEL DATA DIR
#  e.g.: steps/decode_phones.sh exp/seed data/dev exp/seed/decode/dev
language='' zero_gram=false transcripts=''
settings=() options=(language zero_gram transcripts)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments model data dir -- "$@"

begin_step "$model/final.mdl" "$data"/{mfcc,vad}.scp "$transcripts" \
  -- "$dir"/{text,ali.txt,phones.txt} "$data/phones.ctm"
fan_out decode decode-phones --language="$language" --zero-gram="$zero_gram" --transcripts="$transcripts" \
  --alignments="ark,t:$dir/tmp/ali.$JOB.txt" --ctm="$dir/tmp/ctm.$JOB.txt" --phones="$dir/tmp/phones.$JOB.txt" \
  "$model/final.mdl" "$data" "$dir/tmp/$JOB.txt"
merge "$dir/tmp/$JOB.txt" "$dir/text"
merge "$dir/tmp/ali.$JOB.txt" "$dir/ali.txt"
write_file "$dir/phones.txt" <"$dir/tmp/phones.1.txt"
concatenate "$dir/tmp/ctm.$JOB.txt" "$data/phones.ctm"
echo "$data/phones.ctm: $(wc -l <"$data/phones.ctm") phones"
end_step
