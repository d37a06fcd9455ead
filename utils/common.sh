# shellcheck shell=bash
# What all the scripts share. Options are Kaldi's: `--some-name value` sets the variable some_name.

die() {
  echo "${0##*/}: error: $*" >&2
  exit 1
}

if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)); then
  die "bash 4.4 or later is needed, and this is $BASH_VERSION; install one, and put it first in PATH"
fi

# The script's opening comment.
print_help() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# Sets `python` to the recipe's own or, before utils/setup.sh has made that, to one that can make it.
find_python() {
  python=$PYLID_BIN/python
  if [[ -x $python ]]; then return; fi
  for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then return; fi
  done
  die "Python 3.11 or later is needed; install it, or name it: PYTHON=/path/to/python ./run.sh"
}

# Runs a module of pylid/experiment, which works in a checkout before anything is installed.
run_module() {
  local python
  find_python
  if [[ ! -d $PYLID_ROOT/.bin ]]; then local -x PYTHONPATH=$PYLID_ROOT${PYTHONPATH:+:$PYTHONPATH}; fi
  "$python" -P -m "pylid.experiment.$1" "${@:2}"
}

# ask REQUEST ARGUMENT... calls that function of pylid/experiment/requests.py, and sets the variables that it returns.
# A script asks many times, so its first request starts one Python, which answers them all and ends with the script.
ask() {
  local answer
  if [[ -z ${helper_PID:-} ]]; then
    coproc helper { run_module requests "$0"; }
    disown # or a script's own `wait` would wait for it
  fi
  printf '%s\0' "$#" "$@" >&"${helper[1]}"
  IFS= read -r -d '' answer <&"${helper[0]}" || exit 1
  eval "$answer"
}

# with_values NAME... puts NAME=VALUE in `pairs` for each of those variables.
with_values() {
  local variable
  pairs=()
  for variable; do pairs+=("$variable=${!variable-}"); done
}

# read_arguments NAME... -- "$@" sets the variables that `options` lists, and also nj and cmd.
# The other arguments go to the variables named.
read_arguments() {
  with_values "${options[@]}"
  ask read_options "${pairs[@]}" -- "$@"
  export PYLID_NJ=$nj PYLID_CMD=$cmd
}

# write_file FILE [COMMAND...] writes the command's output, or standard input. FILE appears whole or not at all.
write_file() {
  local file=$1 name=${1##*/}
  local partial=${file%"$name"}.$name.$$.partial
  shift
  if ! "${@:-cat}" >"$partial"; then
    rm -f -- "$partial"
    die "cannot write $file; free some space if the disk is full, and run the same command again"
  fi
  mv -f -- "$partial" "$file"
}

# Runs a script of the recipe, wherever the work directory is.
run() { "$PYLID_ROOT/$1" "${@:2}"; }
