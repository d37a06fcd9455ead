# shellcheck shell=bash
# What every step shares. A step lists its `settings` (from conf/) and its own `options`, sources this,
# and does its work between begin_step and end_step. Paths are relative to the work directory.

set -euo pipefail
shopt -s nullglob
# shellcheck source=path.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../path.sh"
# shellcheck source=utils/common.sh
. "$PYLID_ROOT/utils/common.sh"

unused=() # settings and options that play no part this time, so that changing one leaves the step current

# read_step_arguments NAMES -- "$@" sets the settings and options, and puts the other arguments in the
# variables named; a last NAME... takes all that are left, as an array. It also sets JOB to the word that the
# runner replaces by a job's number: JOB, unless one of the user's names holds that.
read_step_arguments() {
  with_values "${options[@]}"
  ask read_step "${settings[@]}" -- "${pairs[@]}" -- "$@"
  export PYLID_CMD=$cmd PYLID_NJ=$nj PYLID_FORCE=$force # for the steps that this one runs
}

# Sets `features` to the name of those that a model reads: feats, for data/train/feats.scp.
find_features() { ask find_features "$1"; }

# `if step_is_stale INPUT... -- OUTPUT...` makes way for the step in $dir, unless it is current.
# An input is a file, a data directory, or empty for none. A script file, such as feats.scp, brings its data
# directory with it.
step_is_stale() {
  with_values "${settings[@]}" "${options[@]}"
  ask begin_step "$dir" "$force" "${pairs[@]}" -- "${unused[@]}" -- "$@"
  if [[ $current == true && -z ${PYLID_CHECK_STAGE:-} ]]; then echo "$dir is current"; fi
  [[ $current == false ]]
}

# The same for a script of one step, which ends here if that is current.
begin_step() { step_is_stale "$@" || exit 0; }

end_step() { ask end_step "$dir"; }

# Makes the step in a folder stale, for a reason that its inputs do not show.
outdate_step() { rm -f -- "$1/.stamp"; }

# Marks the step in a folder as not done, and removes what it made.
forget_step() { ask forget_step "$1"; }

# fan_out NAME PROGRAM ARGUMENT...: nj jobs of a program, each on its share.
fan_out() {
  local name=$1 program=$2
  ask plan_job "$cmd" "$program" "--job=$JOB/$nj" "${@:3}" # sets job_runner, with --mem, and job_command
  "${job_runner[@]}" "$JOB=1:$nj" "$dir/log/$name.$JOB.log" "${job_command[@]}"
}

# run_one NAME PROGRAM ARGUMENT...: one job, whose closing line is shown unless it is an iteration, such as pass.2.
run_one() {
  local name=$1
  ask plan_job "$cmd" "${@:2}"
  "${job_runner[@]}" "$dir/log/$name.log" "${job_command[@]}"
  ask read_log "$dir/log/$name.log" # sets closing_line
  if [[ $name != *.* ]]; then echo "$dir: $name: $closing_line"; fi
}

# show_progress DONE ALL, after each iteration: a bar on a terminal, and the last iteration's closing line.
show_progress() {
  local bar='####################' filled=$((20 * $1 / $2))
  if [[ -t 1 ]]; then printf '\r\e[K'; fi
  if (($1 == $2)); then
    echo "$dir: $closing_line"
  elif [[ -t 1 ]]; then
    printf '%s [%-20s] %d of %d ' "$dir" "${bar:0:filled}" "$1" "$2"
  fi
}

# job_files PATTERN puts each job's file in `files`. They are named, not found, so that a missing one is an error.
job_files() {
  local job
  files=()
  for ((job = 1; job <= nj; job++)); do files+=("${1//$JOB/$job}"); done
}

# Kaldi's triple: `gather NAME PROGRAM ARGUMENT...` in parallel, then `update` likewise sums and estimates.
gather() {
  fan_out "$@" "$dir/tmp/$JOB.acc"
}

update() {
  job_files "$dir/tmp/$JOB.acc"
  run_one "$@" "${files[@]}"
  rm -f -- "${files[@]}"
}

# merge PATTERN FILE joins the jobs' tables in key order.
merge() {
  job_files "$1"
  write_file "$2" sort -k1,1 -- "${files[@]}"
}

# concatenate PATTERN FILE joins the jobs' files in the jobs' order.
concatenate() {
  job_files "$1"
  write_file "$2" cat -- "${files[@]}"
}
