# shellcheck shell=bash
# What every step shares. A step names its `settings` (from conf/) and its own `options`, sources this,
# and does its work between begin_step and end_step. Paths are relative to the work directory.
#
# A step's folder keeps .stamp (its settings, and the checksum of each input), .outputs (the files that it
# may overwrite) and .done (the files that it made). Its tmp/ survives a kill, for as long as the stamp holds.

set -euo pipefail
shopt -s nullglob
# shellcheck source=path.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"

# read_step_arguments NAME... -- "$@": parses the options, and puts the other arguments in the variables named.
read_step_arguments() {
  local _variables=() _position
  while [[ $1 != -- ]]; do _variables+=("$1") && shift; done
  load_defaults
  # shellcheck disable=SC2034  # settings.sh fills it
  declare -A remembered
  # shellcheck source=/dev/null
  [[ ! -f exp/settings.sh ]] || . exp/settings.sh
  cmd=${PYLID_CMD:-utils/run_local} nj=${PYLID_NJ:-$(OMP_NUM_THREADS='' nproc)} force=${PYLID_FORCE:-false}
  known_options=("${settings[@]}" "${options[@]}" cmd nj force)
  parse_options "${@:2}"
  ((${#arguments[@]} == ${#_variables[@]})) || { print_help "${known_options[@]}" >&2 && exit 2; }
  for _position in "${!_variables[@]}"; do printf -v "${_variables[_position]}" %s "${arguments[_position]}"; done
  export PYLID_CMD=$cmd PYLID_NJ=$nj PYLID_FORCE=$force # for the steps that this one runs
  eval "runner=($cmd)"
  [[ -e ${runner[0]} || ! -f $PYLID_ROOT/${runner[0]} ]] || runner[0]=$PYLID_ROOT/${runner[0]}
}

# The files of a data directory that say what its audio is.
audio_files() {
  local name
  for name in utt2checksum wav.scp segments utt2channel; do
    [[ ! -f $1/$name ]] || echo "$1/$name"
    [[ ! -f $1/utt2checksum ]] || break # the same audio elsewhere is the same input
  done
}

# A script file's lines stay the same when its archive changes, so its maker's stamp stands in for it.
print_stamp() {
  local name file files=()
  echo "step ${0##*/} of pylid ${PYLID_VERSION:-$(pylid --version)}"
  for name in "${settings[@]}" "${options[@]}"; do printf '%s=%q\n' "$name" "${!name}"; done
  for file; do
    [[ -f $file ]] || die "$file is missing; run the stage that makes it"
    if [[ -f ${file%/*}/.${file##*/}.stamp ]]; then files+=("${file%/*}/.${file##*/}.stamp"); else files+=("$file"); fi
  done
  ((${#files[@]} == 0)) || sha256sum -- "${files[@]}"
}

# Removes numbered files of the kinds that jobs write, and nothing else.
clear_numbered() {
  rm -f -- "$1"/{,*.}[0-9]*.{acc,ark,scp,mdl,mat,tsv,txt,log} "$1"/.*.partial
  [[ ! -d $1 ]] || rmdir --ignore-fail-on-non-empty -- "$1"
}

is_done() {
  local place file
  [[ -f $dir/.done ]] || return 1
  {
    read -r place
    while read -r file; do
      [[ -e $file ]] || return 1
      # Script files hold absolute paths, so moving the work directory outdates them.
      [[ $file != *.scp || $file == */wav.scp || $place == "$(pwd -P)" ]] || return 1
    done
  } <"$dir/.done"
}

# forget_step DIR KEEP...: marks a step as not done, and removes what it made but for the files named.
forget_step() {
  local file made=() IFS=$'\n'
  [[ ! -f $1/.done ]] || mapfile -t -s 1 made <"$1/.done"
  for file in "${made[@]}"; do [[ $IFS"${*:2}"$IFS == *$IFS"$file"$IFS* ]] || rm -f -- "$file"; done
  rm -f -- "$1/.done" "$1"/.*.partial
}

# begin_step INPUT... -- OUTPUT...: ends the script if the step in $dir is current, and else makes way for it.
begin_step() {
  describe_step "$@"
  if is_current; then exit 0; fi
  open_step
}

# describe_step INPUT... -- OUTPUT... sets `stamp` and `outputs`.
describe_step() {
  local inputs=()
  while [[ $1 != -- ]]; do inputs+=("$1") && shift; done
  outputs=("${@:2}")
  if [[ ${PYLID_CHECK_STAGE:-} ]]; then
    stamp=$(print_stamp "${inputs[@]}" 2>/dev/null) || stamp=''
  else
    stamp=$(print_stamp "${inputs[@]}")
  fi
}

stamp_holds() { [[ -f $dir/.stamp && $stamp == "$(<"$dir/.stamp")" ]]; }

# Before --stage, a step that is not current stops the recipe.
is_current() {
  local state="has not been run to its end"
  if [[ -z ${PYLID_CHECK_STAGE:-} ]]; then
    [[ $force == false ]] && stamp_holds && is_done && echo "$dir is current"
    return
  fi
  stamp_holds && is_done && return
  [[ ! -f $dir/.done ]] || state="is out of date"
  echo "run.sh: error: stage $PYLID_CHECK_STAGE $state ($dir); run again with --stage $PYLID_CHECK_STAGE" >&2
  exit 1
}

# Claims the outputs, and clears what an earlier run left, unless this one goes on from it.
open_step() {
  local scraps=() file claimed='' resumes=false
  if [[ $force == false && ! -f $dir/.done ]] && stamp_holds; then resumes=true; fi
  [[ ! -f $dir/.outputs ]] || claimed=$(<"$dir/.outputs")
  for file in "${outputs[@]}"; do
    [[ $'\n'$claimed$'\n' != *$'\n'"$file"$'\n'* ]] || continue
    [[ ! -e $file && ! -L $file ]] || die "$PWD/$file was not made by this recipe; move it, or choose another --dir"
    claimed+=$'\n'$file
  done
  mkdir -p -- "$dir"
  forget_step "$dir" "${outputs[@]}"
  write_file "$dir/.outputs" <<<"$claimed"
  for file in "${outputs[@]}"; do # a script file must not outlive its archive
    [[ $file != *.scp || $file == */wav.scp ]] || rm -f -- "$file" "${file%/*}/.${file##*/}.stamp"
  done
  for file in "${outputs[@]}"; do scraps+=("${file%/*}/.${file##*/}"*.partial "${file%/*}/..${file##*/}"*.partial); done
  rm -f -- "${scraps[@]}"
  $resumes || { clear_numbered "$dir/tmp" && clear_numbered "$dir/log"; }
  clear_numbered "$dir/ark"
  write_file "$dir/.stamp" <<<"$stamp"
  mkdir -p -- "$dir/tmp" "$dir/log"
}

end_step() {
  local file made=()
  for file in "${outputs[@]}" "$dir"/ark/*.ark; do [[ ! -e $file ]] || made+=("$file"); done
  write_file "$dir/.outputs" printf '%s\n' "${made[@]}" # a name that it left free is the user's again
  printf '%s\n' "$(pwd -P)" "${made[@]}" | write_file "$dir/.done"
  clear_numbered "$dir/tmp"
}

# fan_out NAME PROGRAM ARGUMENT...: nj jobs of a program, each on its share. JOB is the job's number.
fan_out() {
  "${runner[@]}" "JOB=1:$nj" "$dir/log/$1.JOB.log" pylid "$2" "--job=JOB/$nj" "${@:3}"
}

# run_one NAME PROGRAM ARGUMENT...: one job, whose closing line is shown.
run_one() {
  "${runner[@]}" "$dir/log/$1.log" pylid "${@:2}"
  echo "$dir: ${1/./ }: $(sed -n '/^[^#]/h; ${x;p}' "$dir/log/$1.log")"
}

# Puts each job's file in `files`. They are named, not found, so that a missing one is an error.
job_files() {
  local job
  files=()
  for ((job = 1; job <= nj; job++)); do files+=("${1//JOB/$job}"); done
}

# Kaldi's triple: `gather NAME PROGRAM ARGUMENT...` in parallel, then `update` likewise sums and estimates.
gather() {
  fan_out "$1" "${@:2}" "$dir/tmp/JOB.acc"
}

update() {
  job_files "$dir/tmp/JOB.acc"
  run_one "$@" "${files[@]}"
  rm -f -- "${files[@]}"
}

# merge PATTERN FILE [INPUT] joins the jobs' tables in key order. FILE does not depend on that one input.
merge() {
  job_files "$1"
  [[ $2 != *.scp ]] || write_file "${2%/*}/.${2##*/}.stamp" grep -vF -- "  ${3:-(none)}" "$dir/.stamp"
  write_file "$2" sort -k1,1 -- "${files[@]}"
}
