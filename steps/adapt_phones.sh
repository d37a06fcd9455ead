#!/usr/bin/env bash
# Adapts the recognisers in the model INIT to TRAIN: transcribes, moves the Gaussians by MLLR and MAP,
# transcribes again, and estimates bigrams.
# A language that INIT has moves to TRAIN's channel; any other starts from its seed.
#
# usage: steps/adapt_phones.sh [OPTION...] TRAIN INIT DIR
#  e.g.: steps/adapt_phones.sh data/train exp/seed/final.mdl exp/ppr
#        steps/adapt_phones.sh data/train old/exp/ppr/final.mdl exp/ppr
transcripts='' new_bigrams=true
settings=(adaptation_rounds means_only mllr_inertia phone_relevance bigram_relevance) options=(transcripts new_bigrams)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train init dir -- "$@"

begin_step "$train/mfcc.scp" "$init" "$transcripts" -- "$dir/final.mdl"
write_file "$dir/tmp/0.mdl" <"$init"
# One transcription serves a round's bigrams and the next round's Gaussians.
if $new_bigrams; then passes=$((adaptation_rounds + 1)); else passes=$adaptation_rounds; fi
for ((i = 1; i <= passes; i++)); do
  if [[ -f $dir/tmp/$i.mdl ]]; then continue; fi # made before a kill
  if ((i > 1)); then bigrams=$new_bigrams; else bigrams=false; fi
  if ((i <= adaptation_rounds)); then gaussians=true; else gaussians=false; fi
  gather "gather.$i" phones-acc-stats --adapt=true --transcripts="$transcripts" "$dir/tmp/$((i - 1)).mdl" "$train"
  update "pass.$i" phones-adapt --gaussians="$gaussians" --means-only="$means_only" --bigrams="$bigrams" \
    --mllr-inertia="$mllr_inertia" --relevance="$phone_relevance" --bigram-relevance="$bigram_relevance" \
    "$init" "$dir/tmp/$((i - 1)).mdl" "$dir/tmp/$i.mdl"
  show_progress "$i" "$passes"
done
write_file "$dir/final.mdl" <"$dir/tmp/$passes.mdl"
end_step
