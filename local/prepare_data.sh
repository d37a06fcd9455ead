#!/usr/bin/env bash
# Checks every clip of a corpus, splits its speakers, and writes data/train, data/dev and data/test.
#
# usage: local/prepare_data.sh [--test=NAME=PATH ...] [OPTION...] CORPUS DIR
#  e.g.: local/prepare_data.sh --skip-unreadable true calls.csv exp/data
known_languages='' extra_sets=()
settings=(dev_share test_share skip_unreadable min_train_seconds) options=(known_languages)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
while [[ ${1:-} == --test=* ]]; do extra_sets+=("$1") && shift; done
read_step_arguments source dir -- "$@"

# The listing has each file's size and time, so it is stale exactly when the corpus has changed.
mkdir -p -- "$dir"
[[ $source == /* ]] || source=$PWD/$source
[[ $dir == /* ]] && listing=$dir/.listing || listing=$PWD/$dir/.listing
(cd -- "${PYLID_CALLER:-.}" && pylid list-corpus "${extra_sets[@]}" "$source" "$listing")

outputs=(data/sets data/summary.txt)
for set in train dev test "${extra_sets[@]#--test=}"; do
  outputs+=("data/${set%%=*}"/{wav.scp,segments,text,utt2spk,spk2utt,utt2lang,utt2dur,utt2channel,utt2source,utt2condition,utt2checksum})
done
begin_step "$dir/.listing" -- "${outputs[@]}"
fan_out check check-audio "$dir/.listing" "$dir/tmp/findings.JOB.txt"
job_files "$dir/tmp/findings.JOB.txt"
pylid make-data-dirs --skip-unreadable="$skip_unreadable" --dev-share="$dev_share" --test-share="$test_share" \
  --min-train-seconds="$min_train_seconds" --known-languages="$known_languages" "$dir/.listing" data "${files[@]}"
end_step
