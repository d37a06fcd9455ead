#!/usr/bin/env bash
# Labels the clips of UNLABELLED by the model. If held-out speakers gain, DIR/data has TRAIN with those clips added.
# DIR/train names the data directory that the systems are to learn from.
#
# usage: steps/self_train.sh [OPTION...] "FEATURES..." TRAIN DEV UNLABELLED DIR
#  e.g.: steps/self_train.sh "bn bn-pooled" data/train data/dev data/train.unlabelled exp/self_training
settings=(self_training_rounds) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments names train dev unlabelled dir -- "$@"

mapfile -t held_out < <(grep -vx -e train -e '.*\..*' data/sets)
ask find_backgrounds # sets backgrounds
inputs=("${backgrounds[@]}") labelling=()
for features in $names; do
  if [[ $features != bn-pooled && $features != encoder ]]; then continue; fi
  labelling+=("--front-end=exp/$features")
  inputs+=("$train/$features.scp" "$dev/$features.scp" "$unlabelled/$features.scp")
  for set in "${held_out[@]}"; do inputs+=("data/$set/$features.scp"); done
done
if step_is_stale "${inputs[@]}" "$unlabelled/wav.scp" -- "$dir"/{utt2lang,labels.tsv,rounds.tsv,scores.ark,train}; then
  run_one label self-train --rounds="$self_training_rounds" "${labelling[@]}" "${held_out[@]/#/--apart=data/}" \
    "$train" "$dev" "$unlabelled" "$dir"
  if [[ -s $dir/utt2lang ]]; then write_file "$dir/train" <<<"$dir/data"; else write_file "$dir/train" <<<"$train"; fi
  end_step
fi
[[ -s $dir/utt2lang ]] || exit 0

# A step of its own for each kind of features, so that more systems leave the earlier ones current.
labels=$dir/utt2lang data=$dir/data unused=(self_training_rounds)
texts=()
if [[ -f $train/text ]]; then texts=("$train/text"); fi
dir=$data/steps/tables
if step_is_stale "$labels" "$train"/{vad,wav}.scp "$unlabelled"/{vad,wav}.scp "${texts[@]}" \
  -- "$data"/{wav.scp,segments,text,spk2utt} "$data"/utt2{spk,lang,dur,channel,source,condition,checksum}; then
  pylid combine-data --labels="$labels" "$train" "$unlabelled" "$data"
  end_step
fi

# join_table TABLE: its lines for the clips of $data.
join_table() {
  awk 'NR == FNR { wanted[$1]; next } $1 in wanted' "$data/utt2lang" - < <(sort -k1,1 -- "$train/$1" "$unlabelled/$1")
}
for table in utt2num_frames vad $names; do
  dir=$data/steps/$table
  [[ $table == utt2num_frames ]] || table+=.scp
  if step_is_stale "$labels" "$train/$table" "$unlabelled/$table" -- "$data/$table"; then
    write_file "$data/$table" join_table "$table"
    end_step
  fi
done
