#!/usr/bin/env bash
# Synthesises the demo corpus with espeak-ng.
#
# usage: local/make_demo.sh [OPTION...] DIR
#  e.g.: local/make_demo.sh --demo-minutes 60 exp/demo
settings=(demo_languages demo_minutes demo_dev_minutes demo_test_minutes) options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments dir -- "$@"

begin_step -- "$dir/corpus.tsv"
pylid make-demo --nj="$nj" --languages="$demo_languages" --minutes="$demo_minutes" \
  --dev-minutes="$demo_dev_minutes" --test-minutes="$demo_test_minutes" "$dir"
end_step
