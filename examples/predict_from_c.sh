#!/bin/bash
# Trains with the command, predicts from C, and checks that `gdn predict` says the same.
set -euo pipefail
build=${GDN_BUILD:-build}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

printf '%s\n' grams,colour,fruit 182,red,apple 150,green,apple 171,yellow,apple 139,red,apple \
    58,yellow,lemon 84,yellow,lemon 71,green,lemon 105,yellow,lemon >"$folder/fruit.csv"
"$build/gdn" train "$folder/fruit.csv" --out "$folder/fruit.gdn" --quiet >/dev/null

from_c=$("$build/examples/predict_from_c" "$folder/fruit.gdn" 90 yellow)
from_command=$(printf 'colour,grams\nyellow,90\n' |
    "$build/gdn" predict "$folder/fruit.gdn" - --format csv --probabilities |
    awk -F, 'NR == 2 { printf "%s %.3f", $1, $3 }')
echo "90 grams and yellow: $from_c from C, and $from_command from the command"
[[ $from_c == lemon* && $from_c == "$from_command" ]]
