#!/usr/bin/env bash
# Applies the front end in each FRONT_END/final.mdl to every set, decoding the audio once for them all.
# A folder's name is that of its features: exp/feats gives data/train/feats.scp.
#
# usage: steps/make_features.sh [OPTION...] "FRONT_END..."
#  e.g.: steps/make_features.sh --compress true "exp/feats exp/mfcc"
settings=(compress) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments front_ends -- "$@"

# Each front end on each set is a step of its own, so that only the stale ones are made.
make_set() {
  local data=data/$set stale=() tables=()
  [[ $set == train ]] || local compress=false # so that stage 8 scores what `pylid identify` scores
  for front_end in $front_ends; do
    features=${front_end##*/} dir=$front_end/$set
    if step_is_stale "$front_end/final.mdl" "$data/vad.scp" "$data/cuts/pieces" \
      -- "$data/$features.scp" "$data/cuts/$features.scp"; then
      mkdir -p -- "$dir/ark"
      stale+=("$front_end")
      tables+=("$front_end/final.mdl" "ark,scp:$dir/ark/$JOB.ark,$dir/tmp/$JOB.scp")
      tables+=("ark,scp:$dir/ark/cuts.$JOB.ark,$dir/tmp/cuts.$JOB.scp")
    fi
  done
  if ((${#stale[@]} == 0)); then return; fi

  dir=${stale[0]}/$set # for the logs
  fan_out compute compute-features --compress="$compress" "$data" "${tables[@]}"
  for front_end in "${stale[@]}"; do
    features=${front_end##*/} dir=$front_end/$set
    merge "$dir/tmp/$JOB.scp" "$data/$features.scp"
    merge "$dir/tmp/cuts.$JOB.scp" "$data/cuts/$features.scp"
    echo "$data/$features.scp: $(wc -l <"$data/$features.scp") clips"
    end_step
  done
}

mapfile -t sets <data/sets
for set in "${sets[@]}"; do make_set; done
