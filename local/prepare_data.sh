#!/usr/bin/env bash
# Checks every clip of a corpus, splits its speakers, and writes data/train, data/dev and data/test.
#
# usage: local/prepare_data.sh [--test=NAME=PATH ...] [OPTION...] CORPUS DIR
#  e.g.: local/prepare_data.sh --skip-unreadable true calls.csv exp/data
known_languages='' unlabelled='' test=()
settings=(dev_share test_share skip_unreadable min_train_seconds) options=(known_languages unlabelled test)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments corpus dir -- "$@"

# The listing has each file's size and times, so it changes whenever the corpus or a test set does.
unused=(test unlabelled)
mkdir -p -- "$dir"
pylid list-corpus "${test_options[@]}" --unlabelled="$unlabelled" --called-from="${PYLID_CALLER:-.}" --step="$dir" \
  "$corpus" "$dir/.listing"

# Nothing in the listing tells of a decoder that has been installed since, so skipped clips are tried again.
if [[ -f $dir/skipped ]]; then
  readable=$(pylid list-readable "$dir/skipped")
  if [[ $readable ]]; then outdate_step "$dir"; fi
fi

sets=(train dev test dev.unknown train.unlabelled)
for entry in "${test[@]}"; do sets+=("${entry%%=*}"); done
outputs=(data/sets data/summary.txt "$dir/skipped")
for set in "${sets[@]}"; do
  outputs+=("data/$set"/{wav.scp,segments,text,spk2utt} "data/$set"/utt2{spk,lang,dur,channel,source,condition,checksum})
done
begin_step "$dir/.listing" -- "${outputs[@]}"
fan_out check check-audio "$dir/.listing" "$dir/tmp/findings.$JOB.txt"
job_files "$dir/tmp/findings.$JOB.txt"
pylid make-data-dirs --skip-unreadable="$skip_unreadable" --skipped="$dir/skipped" --dev-share="$dev_share" \
  --test-share="$test_share" --min-train-seconds="$min_train_seconds" --known-languages="$known_languages" \
  "$dir/.listing" data "${files[@]}"
end_step
