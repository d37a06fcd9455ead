# shellcheck shell=bash
# What run.sh and local/adapt.sh share: the work directory, the stages, and the systems to train.

# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"

own_defaults=() # name=value: a script's own options, and its defaults in place of conf/'s

# Sets a variable for each option and setting, on top of those that the work directory remembers.
# `systems` then holds what they need too, `feature_names` the features that they read, and `test_options` a
# --test=NAME=PATH for each test set.
read_experiment() {
  if [[ -d $PYLID_ROOT/.bin ]]; then run utils/setup.sh; fi # the installed package must be this recipe's
  ask read_run "${own_defaults[@]}" -- "$@"
}

# Succeeds if any of the systems named is to be trained.
wanted() {
  local name
  for name; do
    if [[ " $systems " == *" $name "* ]]; then return 0; fi
  done
  return 1
}

# Succeeds if a system to be trained reads these features.
wanted_features() { [[ " $feature_names " == *" $1 "* ]]; }

# Moves into the work directory and takes it for this run.
enter_work_directory() {
  export PYLID_CALLER=$PWD
  { mkdir -p -- "$dir/exp" && cd -- "$dir"; } || die "$dir: cannot work here; choose another --dir"
  exec 9>>exp/.lock
  run_module lock 9 "$dir" 2

  export PYLID_CMD=$cmd PYLID_NJ=$nj PYLID_FORCE=$force PYLID_RECIPE_PID=$$ PYLID_JOB_RECORDS=$PWD/exp/.jobs
  if [[ -d $PYLID_JOB_RECORDS ]]; then python -P -m pylid.jobs cancel-leftovers; fi
  if [[ ${runner[0]} != "$PYLID_ROOT"/utils/run_* ]]; then # Kaldi's queue.pl looks for these where it is run
    [[ -e path.sh ]] || printf '. %q\n' "$PYLID_ROOT/path.sh" >path.sh
    [[ -e conf ]] || ln -s -- "$PYLID_ROOT/conf" conf
  fi

  # A run that --stage refuses has done nothing, so the steps read its settings from here until it does.
  export PYLID_SETTINGS=exp/.settings.new
  write_file "$PYLID_SETTINGS" <<<"$settings_text"

  local entry
  echo "Corpus: ${corpus:-the synthetic demo}"
  for entry in "${test[@]}"; do echo "Test set ${entry/=/: }"; done
}

remember_settings() {
  if [[ ${PYLID_SETTINGS:-} ]]; then mv -f -- "$PYLID_SETTINGS" exp/settings.sh; fi
  unset PYLID_SETTINGS
}

# `if stage N TITLE` guards a stage's steps. Before --stage, they only check that they are current.
stage() {
  if (($1 > stop_stage)); then
    return 1
  elif (($1 < stage)); then
    export PYLID_CHECK_STAGE=$1
  else
    unset PYLID_CHECK_STAGE
    remember_settings
    echo "== Stage $1: $2 ($SECONDS s)"
  fi
}
