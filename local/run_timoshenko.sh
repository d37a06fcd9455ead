#!/usr/bin/env bash
# Reruns the experiments of Timoshenko and Bauer (2006), and writes WORK/tables.md and WORK/figure.png:
# Table 3, Table 4 and Figure 3. FIXED and SEED are corpora with text; MOBILE is another channel, and needs none.
#
# usage: local/run_timoshenko.sh [OPTION...] FIXED MOBILE SEED WORK
#  e.g.: local/run_timoshenko.sh demo/landline.tsv demo/mobile.tsv demo/landline.tsv timoshenko
#
# --fixed-source, --mobile-source  keep the clips with that in the column `source`, when one list holds both
# --sizes                          the numbers of adaptation clips in Figure 3, over all the languages
# --phone-normalise                false leaves the channel in the features, for adaptation to deal with
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"

languages=de,en,it,nl seed_languages=fr,pl,es fixed_source='' mobile_source='' lexicon=''
sizes="100 250 500 1000 2000 5000 10000 20000" adaptation_rounds=1 phone_normalise=true
options=(languages seed_languages fixed_source mobile_source lexicon sizes adaptation_rounds phone_normalise)
read_arguments fixed mobile seed work -- "$@"
fixed=$(realpath -- "$fixed")
mobile=$(realpath -- "$mobile")
seed=$(realpath -- "$seed")
if [[ $lexicon ]]; then lexicon=$(realpath -- "$lexicon"); fi
mkdir -p -- "$work"
cd -- "$work"

# prepare NAME CORPUS LANGUAGES SOURCE OPTION...: stages 0 to 2, once a corpus, and data/NAME_{train,dev,test}.
declare -A prepared
prepare() {
  [[ ${prepared[$2]:-} ]] || run run.sh --corpus "$2" --dir "$1" --systems ppr-min --stop-stage 2 --durations '' \
    --nj "$nj" --cmd "$cmd" "${@:5}"
  prepared[$2]=${prepared[$2]:-$1}
  for set in train dev test; do
    [[ $1 != seed || $set == train ]] || continue
    pylid subset-clips --languages="$3" --source="$4" "${prepared[$2]}/data/$set" "data/$1_$set"
  done
}

score() { run steps/score.sh "exp/$1" "data/$2_dev" "data/$2_test"; }

adapt() { run steps/adapt_phones.sh --adaptation-rounds "$adaptation_rounds" "$@"; }

prepare seed "$seed" "$seed_languages" '' --phone-normalise "$phone_normalise"
run steps/make_transcripts.sh --lexicon "$lexicon" data/seed_train exp/seed_transcripts
run steps/train_seed.sh data/seed_train exp/seed_transcripts seed/exp/mfcc exp/seed
prepare fixed "$fixed" "$languages" "$fixed_source" --seed-model exp/seed/final.mdl
prepare mobile "$mobile" "$languages" "$mobile_source" --seed-model exp/seed/final.mdl

# The baseline, trained with text on the fixed network.
run steps/make_transcripts.sh --lexicon "$lexicon" data/fixed_train exp/transcripts
run steps/train_phones.sh --transcripts exp/transcripts/phones.txt data/fixed_train seed/exp/mfcc exp/supervised

for channel in fixed mobile; do
  score supervised "$channel"
  adapt "data/${channel}_train" exp/seed/final.mdl "exp/seed_to_$channel" # section 5.2
  score "seed_to_$channel" "$channel"
done

# Section 5.1: the baseline's HMMs move to the mobile network, and its bigrams stay.
available=$(wc -l <data/mobile_train/utt2lang) done_sizes=()
for size in $sizes all; do
  [[ $size == all ]] || ((size < available)) || continue
  pylid subset-clips --clips="${size/all/0}" data/mobile_train "data/mobile_$size"
  adapt --new-bigrams false "data/mobile_$size" exp/supervised/final.mdl "exp/adapted_$size"
  score "adapted_$size" mobile
  done_sizes+=("$size")
done
adapt --new-bigrams false --means-only true data/mobile_all exp/supervised/final.mdl exp/means_adapted
score means_adapted mobile
python "$PYLID_ROOT/local/timoshenko_tables.py" . "${done_sizes[@]}"
