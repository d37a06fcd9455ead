#!/usr/bin/env bash
# Runs the recipe again in DIR/work, with this one's settings and with data/test added to train, and copies its model.
#
# usage: local/train_on_all.sh [OPTION...] DIR MODEL
#  e.g.: local/train_on_all.sh exp/all exp/final.lid
settings=() options=()
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments dir model -- "$@"

# Where a language had too few speakers to keep dev's apart, the new run draws its own dev.
added=() && rm -rf -- "$dir/corpus/dev"
for set in test dev.unknown; do
  if grep -qxF "$set" data/sets; then added+=("data/$set"); fi
done
if [[ $(join data/train/spk2utt data/dev/spk2utt) ]]; then
  added+=(data/dev)
else
  pylid combine-data data/dev "$dir/corpus/dev"
fi
pylid combine-data data/train "${added[@]}" "$dir/corpus/train"

mkdir -p -- "$dir/work/exp"
write_file "$dir/work/exp/settings.sh" grep -v -e '^test=' -e '^scores=' -e '^work=' exp/settings.sh # so that no path moves
run run.sh --dir "$dir/work" --corpus "$dir/corpus" --test-share 0 --use-all-data false \
  --nj "$nj" --cmd "$cmd" --force "$force" >"$dir/log.txt" || die "training on all the data failed; see $dir/log.txt"

if step_is_stale "$dir/work/exp/final.lid" -- "$model"; then
  write_file "$model" <"$dir/work/exp/final.lid"
  end_step
fi
