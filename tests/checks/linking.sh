#!/bin/bash
# linking.sh BUILD checks that the libraries keep to themselves in another's program.
set -euo pipefail
build=$(realpath "$1")
out=$build/checks
mkdir -p "$out"
compile=("${CC:-cc}" -std=c23 -D_GNU_SOURCE -Wall -Wextra -Werror -Iinclude -Iexamples)

refuse() {
    [[ -z $2 ]] || { printf '%s:\n%s\n' "$1" "$2" >&2; exit 1; }
}

# A host program chooses its own standard, so the headers serve older ones than gdn is written in.
echo "== the headers compile from C11 and C++17 on"
strict=(-fsyntax-only -Wall -Wextra -Wpedantic -Werror -Iinclude)
"${CC:-cc}" -std=c11 "${strict[@]}" include/gdn/gdn.h
for standard in 17 20 26; do
    "${CXX:-c++}" -std=c++$standard "${strict[@]}" tests/cpp/test_models.cpp
done

echo "== both libraries define only gdn_ symbols"
refuse "libgdn.so exports" "$(nm -D --defined-only "$build/libgdn.so" | awk '$2 != "A" && $3 !~ /^gdn_/')"
refuse "libgdn.a defines" "$(nm -g --defined-only "$build/libgdn.a" | awk 'NF == 3 && $3 !~ /^gdn_/')"

# The linker is told to want every call of the array headers, but for saving and loading.
echo "== a static program on the array calls pulls in neither BLIS nor Jansson"
sed -nE 's/^GDN_API [^(]*\b(gdn_[a-z0-9_]+)\(.*/--require-defined=\1/p' \
    include/gdn/{status,context,optimizer,regularizer,dropout,early_stop,noise,noise_scale,path}.h |
    grep -vE '_(save|load)$' >"$out/array-calls"
echo 'int main() {}' |
    "${compile[@]}" -static -x c - -x none -Wl,@"$out/array-calls" "$build/libgdn.a" -lm -pthread -o "$out/arrays"
refuse "it holds" "$(nm "$out/arrays" | awk '$3 ~ /^(bli|json)_/' | head)"

echo "== loading gdn beside OpenBLAS changes neither"
"${compile[@]}" tests/checks/beside_openblas.c -L"$build" -Wl,-rpath,"$build" -lgdn -lm -o "$out/beside"
"${compile[@]}" tests/checks/beside_openblas.c "$build/libgdn.a" -rdynamic -ljansson -lm -pthread -o "$out/beside-static"
openblas=libopenblas.so.0
alone=$("$out/beside")
for other in "$("$out/beside" $openblas)" "$(LD_PRELOAD=$openblas "$out/beside" $openblas)" \
    "$("$out/beside-static" $openblas)"; do
    [[ $other == "$alone" ]] || refuse "gdn gives $alone alone, but beside OpenBLAS" "${other:-nothing}"
done
