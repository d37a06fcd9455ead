#!/usr/bin/env bash
# Trains the model in INIT further by MMI or MCE, and keeps the iteration that does best on dev.
#
# usage: steps/train_mmi.sh [OPTION...] TRAIN DEV INIT DIR
#  e.g.: steps/train_mmi.sh --mmi-iterations 20 data/train data/dev exp/map exp/mmi
criterion=mmi
settings=(mmi_iterations mmi_scale mmi_segment mmi_smoothing mmi_inertia) options=(criterion)
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
read_step_arguments train dev init dir -- "$@"

find_features "$init/final.mdl"
begin_step "$train/$features.scp" "$dev/$features.scp" "$init/final.mdl" -- "$dir"/{final.mdl,convergence.tsv}
write_file "$dir/tmp/0.mdl" <"$init/final.mdl"
# Pass i measures model i and makes model i + 1.
for ((i = 0; i <= mmi_iterations; i++)); do
  if [[ -f $dir/tmp/$((i + 1)).mdl ]]; then continue; fi # made before a kill
  gather "gather.$i" mmi-acc-stats --criterion="$criterion" --scale="$mmi_scale" --segment-frames="$mmi_segment" \
    "$dir/tmp/$i.mdl" "$train" "$dev"
  update "iteration.$i" mmi-est --smoothing="$mmi_smoothing" --inertia="$mmi_inertia" \
    "$dir/tmp/$i.mdl" "$dir/tmp/$i.tsv" "$dir/tmp/$((i + 1)).mdl"
  show_progress $((i + 1)) $((mmi_iterations + 1))
done
pylid mmi-choose "$dir/tmp" "$mmi_iterations" "$dir/convergence.tsv" "$dir/final.mdl"
pylid extract-gmms "$dir/final.mdl" "$dir/gmms"
end_step
