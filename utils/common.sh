# shellcheck shell=bash
# What all the scripts share. Options are Kaldi's: `--some-name value` sets the variable some_name.

die() {
  echo "${0##*/}: error: $*" >&2
  exit 1
}

# Sources every file of settings in conf/, and lists their names in conf_settings.
load_defaults() {
  local file line
  conf_settings=()
  for file in "$PYLID_ROOT"/conf/*.conf; do
    case ${file##*/} in queue*.conf | slurm*.conf) continue ;; esac
    read -r line <"$file" && [[ $line == "# shellcheck shell=bash"* ]] || continue # a user's own --config file
    # shellcheck source=/dev/null
    . "$file"
    while read -r line; do
      [[ ! $line =~ ^([a-z_0-9]+)= ]] || conf_settings+=("${BASH_REMATCH[1]}")
    done <"$file"
  done
}

# The script's opening comment, then the named options with the values that they have now.
print_help() {
  local name
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  (($# == 0)) || printf '\noptions, with their present values (conf/ explains the settings):\n'
  for name; do printf '  --%-20s %s\n' "${name//_/-}" "${!name:-\"\"}"; done
}

# set_option NAME VALUE PLACE. An array collects its values.
set_option() {
  local _name=${1//-/_} _value=$2
  [[ " ${known_options[*]} " == *" $_name "* && $_name =~ ^[a-z_0-9]+$ ]] ||
    die "$3: there is no such option; see $0 --help"
  if [[ $(declare -p "$_name") == "declare -a"* ]]; then
    local -n _array=$_name
    _array+=("$_value")
  else
    case ${!_name:-} in
      true | false)
        _value=${_value,,}
        [[ $_value =~ ^(true|false)$ ]] || die "$3: give true or false, not '$2'"
        ;;
    esac
    [[ ! $_name =~ ^(nj|map_iterations|ehmm_iterations)$ || $_value != 0 ]] || die "$3: give at least 1"
    [[ ! $_name =~ (^nj|stage|iterations|rounds)$ || $_value =~ ^(0|[1-9][0-9]{0,5})$ ]] ||
      die "$3: give a whole number, not '$2'"
    printf -v "$_name" %s "$_value"
  fi
  given_options+=("$_name")
}

# Lines of name=value, as in conf/. They are read, not run, so that a misspelt name is an error.
read_config() {
  local _line _number=0
  local _pattern='^(--)?([A-Za-z_0-9-]+)([[:space:]]*[=:][[:space:]]*|[[:space:]]+)("([^"]*)"|'\''([^'\'']*)'\''|([^#]*[^#[:space:]])?)[[:space:]]*(#.*)?$'
  [[ -r $1 && ! -d $1 ]] || die "$1: cannot read this config file; check the path"
  while read -r _line || [[ $_line ]]; do
    ((++_number))
    _line=${_line#$'\xef\xbb\xbf'}
    _line=${_line%$'\r'}
    [[ $_line && $_line != "#"* ]] || continue
    [[ $_line =~ $_pattern ]] || die "$1, line $_number: is no setting; write name=value"
    set_option "${BASH_REMATCH[2],,}" "${BASH_REMATCH[5]}${BASH_REMATCH[6]}${BASH_REMATCH[7]}" \
      "$1, line $_number, ${BASH_REMATCH[2]}"
  done <"$1"
}

# parse_options "$@" sets the variables that known_options names, and leaves the rest in `arguments`.
# A --config file is read first, so that the command line wins. `given_options` lists what was set.
parse_options() {
  local _names=() _values=() _index
  arguments=() given_options=() config=
  while (($#)); do
    case $1 in
      -h | --help) print_help "${known_options[@]}" && exit 0 ;;
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
      --*)
        (($# > 1)) && [[ $2 != --* ]] || die "$1 needs a value; see $0 --help"
        if [[ $1 == --config ]]; then config=$2; else _names+=("${1#--}") _values+=("$2"); fi
        shift 2
        ;;
      *) arguments+=("$1") && shift ;;
    esac
  done
  # shellcheck disable=SC2034  # for the caller
  typed_options=("${_names[@]//-/_}")
  [[ -z $config ]] || read_config "$config"
  for _index in "${!_names[@]}"; do set_option "${_names[_index]}" "${_values[_index]}" "--${_names[_index]}"; done
}

# write_file FILE [COMMAND...] writes the command's output, or standard input. FILE appears whole or not at all.
write_file() {
  local file=$1 partial=${1%"${1##*/}"}.${1##*/}.$$.partial
  shift
  if ! "${@:-cat}" >"$partial"; then
    rm -f -- "$partial"
    die "cannot write $file; free some space if the disk is full, and run the same command again"
  fi
  mv -f -- "$partial" "$file"
}

# Runs a script of the recipe, wherever the work directory is.
run() { "$PYLID_ROOT/$1" "${@:2}"; }
