#!/usr/bin/env bash
# Unpacks the music and sound effects of some Debian packages, and lists them for local/make_network.sh in
# DIR/{music,noise,songs,calls}.list. Nothing is installed. Dogs, helicopters and two songs are kept out, for tests.
#
# usage: local/fetch_sounds.sh DIR
set -euo pipefail
[[ $# == 1 && $1 != -* ]] || { sed -n '2,5s/^# \{0,1\}//p' "$0" && exit 2; }
mkdir -p -- "$1"
cd -- "$1"

packages=(
  colobot-common-sounds drascula-music fretsonfire-songs-muldjord frozen-bubble-data hyperrogue-music
  lincity-ng-data lmms-common lomiri-sounds marsshooter-data megaglest-data openclonk-data oxygen-sounds
  scratch singularity-music sonic-pi-samples sound-icons tuxpaint-stamps-default wesnoth-1.16-music
)
for package in "${packages[@]}"; do
  [[ ! -d $package ]] || continue
  apt-get download "$package"
  dpkg-deb --extract "$package"_*.deb "$package.partial"
  mv -- "$package.partial" "$package"
done

spoken='_desc|/symbols/|/space/|PartyNoise|dreydl|xing_ped|/toon/|seen-cultist|-prince|MarketLow1|PowerSolar3'
spoken+='|ResidentialMed3|Substation|Come-and-play|Join-us|marsshooter/audio/[^m]'
kept_out='dog|bark|pupp|helicopter|Vermocsar|wings_of_cruelty'
animals='chicken|bull_|cow|pig_|sheep|eagle|/ele[^/]*$|rooster|owl|hawk|wolf|bird|bee[0-9]*\.'
find "${packages[@]}" -type f -regextype posix-extended -regex '.*\.(flac|mp3|oga|ogg|wav)' |
  grep -Eiv "$spoken|$kept_out" | sort >found.list
# MegaGlest's people speak, but for their dying cries.
{
  grep -v ^megaglest found.list
  grep ^megaglest found.list | grep -E "$animals|_die|/music/|/tilesets/"
} >all.list
music='/music/|Music|/songs/|/ringtones/|drascula|zik'
grep -E "$music" all.list >music.list
grep -Ev "$music" all.list >noise.list
# The detector hears more of these, which are the most like speech.
grep -E '^marsshooter|/Vocals/|choir|HumanBeatbox' all.list >songs.list
grep -E "$animals|_die|/die-|/seen-|/animals/|/Animal/|/Human/|/Vocals/" noise.list >calls.list
wc -l music.list noise.list songs.list calls.list
