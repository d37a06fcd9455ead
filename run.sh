#!/usr/bin/env bash
# Trains a language identifier, and leaves it in WORK/exp/final.lid. With no corpus, on a synthetic demo.
#
# usage: ./run.sh [--corpus PATH] [--unlabelled PATH] [--test NAME=PATH ...] [--dir WORK] [--stage N] [OPTION...]
#  e.g.: ./run.sh --corpus calls.csv --dir calls
#        ./run.sh --dir calls --stage 4 --mmi-iterations 20
#
# --corpus   a CSV or TSV list with the columns path and language, a folder of <language>/<audio>,
#            or a folder of Kaldi data directories
# --unlabelled  a folder or a list of more audio, which the model labels and then learns from
# --test     one more test set; may be repeated
# --scores   NAME=PATH: another tool's scores for dev and test, to fuse and report; may be repeated
# --dir      receives data/ and exp/, and remembers the corpus and every setting
# --systems  any of those listed below; what they need is added
# --pretrained  a Whisper checkpoint, such as openai/whisper-base: adds the system `pretrained`
# --lexicon  a folder of <language>.txt, for the phones of a corpus's text; by default espeak-ng gives them
# --seed-model  an earlier run's model, whose phone recogniser starts stage 7
# --endpoint-model  such a model, or a speech detector of your own, to find the speech in stage 1
# --cmd      utils/run_local, utils/run_sge, utils/run_slurm, or a site's queue.pl
# --force    true redoes the steps that are current too
# --config   a file of name=value lines, for any of the options below
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "$0")/path.sh"
# shellcheck source=utils/experiment.sh
. "$PYLID_ROOT/utils/experiment.sh"

read_experiment "$@"

extras=()
[[ $corpus ]] || extras+=(demo)
if wanted pretrained; then extras+=(pretrained); fi
run utils/setup.sh "${extras[@]}"
enter_work_directory

if stage 0 "data preparation"; then
  [[ $corpus ]] || run local/make_demo.sh exp/demo
  run local/prepare_data.sh "${test_options[@]}" --unlabelled="$unlabelled" "${corpus:-exp/demo/corpus.tsv}" exp/data
  mapfile -t sets <data/sets
fi

if stage 1 "end-pointing"; then
  run steps/make_endpointer.sh exp/vad
  for set in "${sets[@]}"; do run steps/find_speech.sh exp/vad/final.mdl "data/$set" "exp/vad/$set"; done
fi

if stage 2 "features"; then
  front_ends=()
  if wanted_features feats; then
    run steps/make_cepstral.sh data/train exp/feats
    front_ends+=(exp/feats)
  fi
  if wanted_features mfcc; then
    run steps/make_phone_front_end.sh data/train exp/mfcc
    front_ends+=(exp/mfcc)
  fi
  if wanted_features bn; then
    run steps/make_bottleneck.sh exp/bn
    front_ends+=(exp/bn)
  fi
  if wanted_features bn-pooled; then
    run steps/make_bottleneck.sh --pooled true exp/bn-pooled
    front_ends+=(exp/bn-pooled)
  fi
  run steps/make_features.sh "${front_ends[*]}"
  if wanted_features encoder; then
    run steps/make_encoder.sh exp/encoder
    run steps/make_features.sh --compress false exp/encoder
  fi
fi

if stage 3 "ML initialisation"; then
  train=data/train
  if [[ $unlabelled ]]; then
    run steps/self_train.sh "$feature_names" data/train data/dev data/train.unlabelled exp/self_training
    train=$(<exp/self_training/train)
  fi
  if wanted ml; then run steps/train_ml.sh "$train" exp/ml; fi
  if wanted map; then run steps/train_ml.sh --pooled true "$train" exp/ubm; fi
  if wanted map; then run steps/train_map.sh "$train" exp/ubm exp/map; fi
  if wanted bn-map; then
    run steps/train_ml.sh --pooled true --features bn --gaussians "$bn_gaussians" "$train" exp/bn-ubm
    run steps/train_map.sh "$train" exp/bn-ubm exp/bn-map
  fi
  if wanted bn-linear; then run steps/train_bn_linear.sh --dev data/dev "$train" exp/bn-pooled exp/bn-linear; fi
  if wanted bn-quadratic; then run steps/train_quadratic.sh --dev data/dev "$train" exp/bn-quadratic; fi
  if wanted pretrained; then run steps/train_pretrained.sh --dev data/dev "$train" exp/encoder exp/pretrained; fi
fi

if stage 4 "MMI"; then
  if wanted mmi; then run steps/train_mmi.sh "$train" data/dev "exp/$mmi_init" exp/mmi; fi
  if wanted mce; then run steps/train_mmi.sh --criterion mce "$train" data/dev "exp/$mmi_init" exp/mce; fi
  if wanted bn-mmi; then run steps/train_mmi.sh "$train" data/dev exp/bn-map exp/bn-mmi; fi
fi

if stage 5 "HLDA"; then
  if wanted hlda; then run steps/train_hlda.sh "$train" data/dev "exp/$mmi_init" exp/hlda; fi
  if wanted bn-hlda; then
    run steps/train_hlda.sh --mmi-init map --gaussians "$bn_gaussians" --hlda-dimension "$bn_hlda_dimension" \
      "$train" data/dev exp/bn-map exp/bn-hlda
  fi
fi

if stage 6 "ergodic HMMs"; then
  if wanted ehmm; then run steps/train_ehmm.sh "$train" exp/mmi exp/ehmm; fi
  if wanted hlda-ehmm; then run steps/train_ehmm.sh "$train" exp/hlda exp/hlda-ehmm; fi
  if wanted bn-ehmm; then run steps/train_ehmm.sh "$train" exp/bn-mmi exp/bn-ehmm; fi
fi

if stage 7 "phone recognisers" && wanted ppr-min pprlm; then
  run steps/make_transcripts.sh "$train" exp/transcripts
  run steps/train_seed.sh "$train" exp/transcripts exp/mfcc exp/seed
  run steps/decode_phones.sh exp/seed data/dev exp/seed/decode/dev
  if wanted ppr-min; then run steps/train_ppr.sh "$train" exp/transcripts exp/mfcc exp/seed exp/ppr; fi
  if wanted pprlm; then run steps/train_pprlm.sh "$train" exp exp/pprlm; fi
fi

if stage 8 "scoring, fusion, calibration and export"; then
  run steps/score_and_export.sh --tested "$use_all_data" "${scores_options[@]}" "$systems" exp
  if [[ $use_all_data == true ]]; then run local/train_on_all.sh exp/all exp/final.lid; fi
fi
echo "== Done ($SECONDS s)"
if ((stop_stage >= 8)); then
  pylid summarise .
else
  printf 'Next: %q --dir %q --stage %d\n' "$0" "$dir" $((stop_stage + 1))
fi
