#!/usr/bin/env bash
# Synthesises the sentences on which `pylid make-encoder` checks its shortcut for Whisper's padding.
# Needs espeak-ng and sox.
#
# usage: local/make_probes.sh pylid/data/probes
set -euo pipefail
[[ $# == 1 && $1 != -* ]] || { sed -n '2,5s/^# \{0,1\}//p' "$0" && exit 2; }
mkdir -p -- "$1"

while read -r language sentence; do
  espeak-ng -z -v "$language" --stdout "$sentence" | sox -R -G --ignore-length - -r 8000 -C 4 "$1/$language.ogg"
done <<'END'
de Am Morgen fahren wir mit dem Zug nach Hause, weil es draußen regnet.
es Por la mañana volvemos a casa en tren, porque está lloviendo.
fr Demain matin nous rentrons à la maison en train, parce qu'il pleut beaucoup.
it Domani mattina torniamo a casa con il treno, perché fuori piove molto.
pl Jutro rano wrócimy do domu pociągiem, ponieważ na dworze pada deszcz.
END
