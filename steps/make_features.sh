#!/usr/bin/env bash
# Applies the front end in FRONT_END/final.mdl to every set. The folder's name is the stream's:
# exp/feats gives data/train/feats.scp.
#
# usage: steps/make_features.sh [OPTION...] FRONT_END
#  e.g.: steps/make_features.sh --compress true exp/feats
settings=(compress) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments front_end -- "$@"
stream=${front_end##*/}

make_set() {
  data=data/$1 dir=$front_end/$1
  [[ $1 == train ]] || compress=false # so that stage 8 scores what `pylid identify` scores
  begin_step "$front_end/final.mdl" "$data/vad.scp" "$data/cuts/pieces" -- "$data/$stream.scp" "$data/cuts/$stream.scp"
  mkdir -p -- "$dir/ark"
  fan_out compute compute-features --compress="$compress" "$front_end/final.mdl" "$data" \
    "ark,scp:$dir/ark/JOB.ark,$dir/tmp/JOB.scp" "ark,scp:$dir/ark/cuts.JOB.ark,$dir/tmp/cuts.JOB.scp"
  merge "$dir/tmp/JOB.scp" "$data/$stream.scp" "$data/cuts/pieces"
  merge "$dir/tmp/cuts.JOB.scp" "$data/cuts/$stream.scp"
  echo "$data/$stream.scp: $(wc -l <"$data/$stream.scp") clips"
  end_step
}

mapfile -t sets <data/sets
for set in "${sets[@]}"; do (make_set "$set"); done
