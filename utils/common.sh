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

# ask COMMAND ARGUMENT... runs a command of pylid/experiment/__main__.py, and sets the variables that it prints.
ask() {
  local python answer
  find_python
  answer=$(PYTHONPATH=$PYLID_ROOT${PYTHONPATH:+:$PYTHONPATH} "$python" -P -m pylid.experiment "$0" "$@") || exit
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
  ask read-options "${pairs[@]}" -- "$@"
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
