#!/usr/bin/env bash
# Unpacks the music and sound effects of some Debian packages, and lists them for local/make_network.sh in
# DIR/music.list and DIR/noise.list. Nothing is installed. Dogs and helicopters are kept out, for testing.
#
# usage: local/fetch_sounds.sh DIR
set -euo pipefail
[[ $# == 1 && $1 != -* ]] || { sed -n '2,5s/^# \{0,1\}//p' "$0" && exit 2; }
mkdir -p -- "$1"
cd -- "$1"

packages=(
  colobot-common-sounds drascula-music fretsonfire-songs-muldjord frozen-bubble-data hyperrogue-music
  lincity-ng-data lmms-common lomiri-sounds openclonk-data oxygen-sounds scratch singularity-music
  sonic-pi-samples sound-icons tuxpaint-stamps-default
)
for package in "${packages[@]}"; do
  [[ ! -d $package ]] || continue
  apt-get download "$package"
  dpkg-deb --extract "$package"_*.deb "$package.partial"
  mv -- "$package.partial" "$package"
done

spoken='_desc|/symbols/|/space/|PartyNoise'
kept_out='dog|bark|pupp|helicopter'
find "${packages[@]}" -type f -regextype posix-extended -regex '.*\.(flac|mp3|oga|ogg|wav)' |
  grep -Eiv "$spoken|$kept_out" | sort >all.list
music='/music/|Music|/songs/|/ringtones/|drascula|zik'
grep -E "$music" all.list >music.list
grep -Ev "$music" all.list >noise.list
wc -l music.list noise.list
