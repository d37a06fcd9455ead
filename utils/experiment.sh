# shellcheck shell=bash
# run.sh's bookkeeping: what the work directory remembers, which stages run, and which systems they train.
# shellcheck disable=SC2034  # run.sh reads these variables

# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"

dir=. stage=0 stop_stage=8 force=false nj=$(OMP_NUM_THREADS='' nproc) cmd=utils/run_local
other_defaults=() # name=value, in place of conf/'s
run_options=(dir stage stop_stage force nj cmd)
corpus='' test=() systems='' lexicon='' seed_model='' endpoint_model=''
experiment_options=(corpus test systems lexicon seed_model endpoint_model)

ALL_SYSTEMS="ml map mmi mce hlda ehmm hlda-ehmm ppr ppr-min pprlm pretrained fusion"
DEFAULT_SYSTEMS="ml map mmi hlda ehmm hlda-ehmm ppr ppr-min pprlm fusion"
PATH_OPTIONS="corpus model lexicon seed_model endpoint_model"

absolute() { if [[ $1 == /* ]]; then echo "$1"; else echo "$PWD/${1#./}"; fi; }

# Reads the options on top of those that the work directory remembers.
read_experiment() {
  local name asked=() from_config=() kept_tests
  declare -A remembered=()
  load_defaults
  for name in "${other_defaults[@]}"; do printf -v "${name%=*}" %s "${name#*=}" && remembered[${name%=*}]=yes; done
  known_options=("${run_options[@]}" "${experiment_options[@]}" "${conf_settings[@]}")
  for name; do [[ $name =~ ^(-h|--help)$ ]] || asked+=("$name"); done
  dir=$(parse_options "${asked[@]}" && absolute "$dir") || exit 1
  # shellcheck source=/dev/null
  [[ ! -f $dir/exp/settings.sh ]] || . "$dir/exp/settings.sh"
  if [[ " $* " == *" --config"[\ =]* ]]; then # a new file takes the old one's place, whole
    for name in "${from_config[@]}"; do
      [[ " ${conf_settings[*]} systems " == *" $name "* ]] || continue # the data stays
      printf -v "$name" %s "$(systems='' && load_defaults && echo "${!name}")"
      unset "remembered[$name]"
    done
  fi
  kept_tests=("${test[@]}") test=()
  parse_options "$@"
  ((${#arguments[@]} == 0)) || die "'${arguments[0]}' is no option; audio is given as --corpus PATH"
  dir=$(absolute "$dir")
  [[ -z $config ]] || mapfile -t from_config < <(given_options=() && read_config "$config" && printf '%s\n' "${given_options[@]}")
  for name in "${!from_config[@]}"; do # what the command line sets is no longer the file's
    [[ " ${typed_options[*]} " != *" ${from_config[name]} "* ]] || unset "from_config[$name]"
  done
  for name in $PATH_OPTIONS; do
    [[ -z ${!name:-} ]] || printf -v "$name" %s "$(absolute "${!name}")"
  done
  [[ -z ${pretrained:-} || ! -d $pretrained ]] || pretrained=$(absolute "$pretrained")
  merge_test_sets "${kept_tests[@]}"
  ((stage <= stop_stage && stage <= 8)) || die "--stage $stage: the stages are 0 to 8, up to --stop-stage"

  settings_file=$(
    echo "# What this work directory remembers. ./run.sh writes it."
    for name in "${experiment_options[@]}" "${conf_settings[@]}"; do
      [[ $name != test && " ${!remembered[*]} ${given_options[*]} " == *" $name "* ]] || continue
      printf '%s=%q remembered[%s]=yes\n' "$name" "${!name}" "$name"
    done
    for name in "${test[@]}"; do printf 'test+=(%q)\n' "$name"; done
    echo "from_config=(${from_config[*]})"
  )
}

# A new --test NAME=PATH replaces the remembered one of that name, and NAME= forgets it.
merge_test_sets() {
  local entry merged=()
  declare -A paths=()
  for entry in "$@" "${test[@]}"; do
    [[ $entry =~ ^[A-Za-z0-9][A-Za-z0-9_-]*= && ! ${entry,,} =~ ^(train|dev|test|sets)= ]] ||
      die "--test $entry: write NAME=PATH, with a name of letters and digits other than train, dev, test and sets"
    [[ ${paths[${entry%%=*}]+known} ]] || merged+=("${entry%%=*}")
    paths[${entry%%=*}]=${entry#*=}
  done
  test=()
  for entry in "${merged[@]}"; do [[ -z ${paths[$entry]} ]] || test+=("$entry=$(absolute "${paths[$entry]}")"); done
}

# Adds to `systems` what they need.
resolve_systems() {
  local name
  systems=${systems//,/ }
  systems=${systems,,}
  [[ ${systems// /} && ${systems// /} != fusion ]] || systems=$DEFAULT_SYSTEMS
  for name in $systems; do
    [[ " $ALL_SYSTEMS " == *" $name "* ]] || die "--systems: there is no system '$name'; choose among: $ALL_SYSTEMS"
  done
  [[ $mmi_init =~ ^(ml|map)$ ]] || die "--mmi-init: give ml or map, not '$mmi_init'"
  [[ $bandwidth =~ ^(telephone|wide)$ ]] || die "--bandwidth: give telephone or wide, not '$bandwidth'"
  [[ -z $pretrained ]] || systems+=" pretrained"
  [[ $pretrained ]] || ! wanted pretrained || die "--systems: pretrained needs a checkpoint; add --pretrained openai/whisper-base"
  [[ $ppr_training =~ ^(adapted|supervised)$ ]] || die "--ppr-training: give adapted or supervised, not '$ppr_training'"
  [[ $tokenisers, =~ ^((seed|units|ppr),)+$ ]] || die "--tokenisers: give some of seed,units,ppr, not '$tokenisers'"
  [[ $tokenisers != *ppr* ]] || ! wanted pprlm || systems+=" ppr-min"
  ! wanted ppr || systems+=" ppr-min"
  ! wanted hlda-ehmm || systems+=" hlda"
  ! wanted ehmm || systems+=" mmi"
  ! wanted mmi mce hlda || systems+=" $mmi_init"
  systems=$(for name in $ALL_SYSTEMS; do ! wanted "$name" || printf '%s ' "$name"; done)
}

# Succeeds if any of the systems named is to be trained.
wanted() {
  local name
  for name; do [[ " $systems " != *" $name "* ]] || return 0; done
  return 1
}

# Moves into the work directory and takes it for this run.
enter_work_directory() {
  local word words=() resolved=()
  eval "words=($cmd)"
  for word in "${words[@]}"; do # steps run elsewhere, so the runner's files need their full names
    if [[ $word == */* && -f $word ]]; then word=$(absolute "$word"); elif [[ $word == */* && -f $PYLID_ROOT/$word ]]; then word=$PYLID_ROOT/$word; fi
    resolved+=("$word")
  done
  command -v "${resolved[0]:-}" >/dev/null || die "--cmd '$cmd': no such runner; use utils/run_local, utils/run_sge or utils/run_slurm"
  for word in "$corpus" "${test[@]#*=}"; do [[ -z $word || -e $word ]] || die "$word: no such corpus; check the path (--test NAME= forgets a test set)"; done

  for word in "$lexicon" "$seed_model" "$endpoint_model"; do [[ -z $word || -e $word ]] || die "$word: no such file or folder; check the path"; done

  export PYLID_CALLER=$PWD
  { mkdir -p -- "$dir/exp" && cd -- "$dir"; } || die "$dir: cannot work here; choose another --dir"
  exec 9>>exp/.lock
  flock -w 2 9 || die "another run is using $dir; wait for it, or choose another --dir"
  PYLID_CMD=$(printf '%q ' "${resolved[@]}") PYLID_VERSION=$(pylid --version)
  export PYLID_CMD PYLID_VERSION PYLID_NJ=$nj PYLID_FORCE=$force PYLID_RECIPE_PID=$$ PYLID_JOB_RECORDS=$PWD/exp/.jobs
  [[ ! -d $PYLID_JOB_RECORDS ]] || python -P -m pylid.jobs cancel-leftovers
  if [[ ${resolved[0]} != "$PYLID_ROOT"/utils/run_* ]]; then # Kaldi's queue.pl looks for these where it is run
    [[ -e path.sh ]] || printf '. %q\n' "$PYLID_ROOT/path.sh" >path.sh
    [[ -e conf ]] || ln -s -- "$PYLID_ROOT/conf" conf
  fi
  [[ ! -e exp/settings.sh || $(head -n 1 exp/settings.sh) == "${settings_file%%$'\n'*}" ]] ||
    die "$dir/exp/settings.sh was not made by this recipe; move it, or choose another --dir"
  [[ ! -f exp/settings.sh ]] || earlier_settings=$(<exp/settings.sh)
  write_file exp/settings.sh <<<"$settings_file"
  # A run that --stage refuses has done nothing, so its options are not remembered.
  trap '(($? == 0)) || [[ -z ${PYLID_CHECK_STAGE:-} || -z ${earlier_settings:-} ]] ||
    write_file exp/settings.sh <<<"$earlier_settings"' EXIT
}

# `if stage N TITLE` guards a stage's steps. Before --stage, they only check that they are current.
stage() {
  (($1 <= stop_stage)) || return 1
  if (($1 < stage)); then
    export PYLID_CHECK_STAGE=$1
  else
    unset PYLID_CHECK_STAGE
    echo "== Stage $1: $2 (${SECONDS} s)"
  fi
}
