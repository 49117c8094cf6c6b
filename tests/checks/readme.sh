#!/bin/bash
# readme.sh BUILD PAGE compiles and runs each ```c or ```cpp block of PAGE that has a main.
set -euo pipefail
build=$(realpath "$1") page=$2 headers=$PWD/include
out=$build/readme
rm -rf "$out" && mkdir -p "$out"

awk -v out="$out" '
    /^```/ && file { if (text ~ /int main *\(/) printf "%s", text >file; file = ""; next }
    /^```(c|cpp)$/ { file = out "/line" NR "." substr($0, 4); text = "#line " NR + 1 " \"" FILENAME "\"\n"; next }
    { text = text $0 "\n" }' "$page"

cd "$out"
shopt -s nullglob
programs=(line*)
((${#programs[@]})) || { echo "$page holds no complete program" >&2; exit 1; }
for program in "${programs[@]}"; do
    echo "== $page, ${program%.*}"
    if [[ $program == *.c ]]; then compiler="${CC:-cc} -std=c23"; else compiler="${CXX:-c++} -std=c++23"; fi
    $compiler -Wall -Wextra -Werror -I"$headers" "$program" -L"$build" -Wl,-rpath,"$build" -lgdn -lm -o program
    ./program
done
