#!/usr/bin/env bash
# Trains a phone recogniser a language or, with --pooled true, one for them all: a flat start, Viterbi
# passes and mixing up. With too little in --transcripts, its units are learnt from the audio.
#
# usage: steps/train_phones.sh [OPTION...] TRAIN FRONT_END DIR
#  e.g.: steps/train_phones.sh --pooled true --transcripts exp/transcripts/phones.txt data/train exp/mfcc exp/seed
pooled=false transcripts='' seed=''
settings=(phone_gaussians phone_passes phone_iterations lm_weight seed_units) options=(pooled transcripts seed)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train front_end dir -- "$@"

begin_step "$train/mfcc.scp" "$front_end/final.mdl" "$transcripts" "$seed" -- "$dir/final.mdl"
run_one start phones-init --pooled="$pooled" --transcripts="$transcripts" --units="$seed_units" \
  --lm-weight="$lm_weight" --seed="$seed" "$train" "$front_end/final.mdl" "$dir/tmp/0.mdl"
# Iteration 0 grows the mixtures on samples, and the others use every clip.
for ((i = 0; i <= phone_iterations; i++)); do
  if [[ -f $dir/tmp/$((i + 1)).mdl ]]; then continue; fi # made before a kill
  if ((i == 0)); then
    gather grow phones-grow-stats --transcripts="$transcripts" --gaussians="$phone_gaussians" --passes="$phone_passes" \
      "$dir/tmp/0.mdl" "$train"
  else
    gather "gather.$i" phones-acc-stats --transcripts="$transcripts" "$dir/tmp/$i.mdl" "$train"
  fi
  update "iteration.$i" phones-est "$dir/tmp/$i.mdl" "$dir/tmp/$((i + 1)).mdl"
  show_progress $((i + 1)) $((phone_iterations + 1))
done
write_file "$dir/final.mdl" <"$dir/tmp/$((phone_iterations + 1)).mdl"
end_step
