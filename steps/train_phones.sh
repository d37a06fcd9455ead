#!/usr/bin/env bash
# Trains a phone recogniser a language or, with --pooled true, one for them all: a flat start, Viterbi
# passes and mixing up. With too little in --transcripts, its units are learnt from the audio.
#
# usage: steps/train_phones.sh [OPTION...] TRAIN FRONT_END DIR
#  e.g.: steps/train_phones.sh --pooled true --transcripts exp/transcripts/phones.txt data/train exp/mfcc exp/seed
pooled=false transcripts='' seed=''
settings=(phone_gaussians phone_iterations lm_weight seed_units) options=(pooled transcripts seed)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train front_end dir -- "$@"

begin_step "$train/mfcc.scp" "$front_end/final.mdl" ${transcripts:+"$transcripts"} ${seed:+"$seed"} -- "$dir/final.mdl"
run_one start phones-init --pooled="$pooled" --transcripts="$transcripts" --units="$seed_units" \
  --lm-weight="$lm_weight" --seed="$seed" "$train" "$front_end/final.mdl" "$dir/tmp/0.mdl"
phases=(flat early middle last)
for ((i = 1; i <= phone_iterations; i++)); do
  [[ ! -f $dir/tmp/$i.mdl ]] || continue
  phase=${phases[i == 1 ? 0 : i > phone_iterations - 2 ? 3 : i > phone_iterations * 3 / 5 ? 2 : 1]}
  gather "gather.$i" phones-acc-stats --transcripts="$transcripts" --phase="$phase" "$dir/tmp/$((i - 1)).mdl" "$train"
  update "iteration.$i" phones-est --gaussians="$phone_gaussians" \
    --growth=$((phone_iterations > 4 ? 400 * (i - 2) / (3 * phone_iterations - 8) : 100)) \
    "$dir/tmp/$((i - 1)).mdl" "$train" "$dir/tmp/$i.mdl"
done
write_file "$dir/final.mdl" <"$dir/tmp/$phone_iterations.mdl"
end_step
