#!/bin/bash
# Runs the Python and Rust programs here against the gdn that is installed under $PREFIX.
# $PYTHON needs NumPy. The PyTorch program runs if that has PyTorch too.
set -euo pipefail
cd "$(dirname "$0")"
libraries=${PREFIX:-/usr/local}/lib python=${PYTHON:-/usr/bin/python3}
[[ -e $libraries/libgdn.so.1 ]] || { echo "$libraries holds no libgdn.so.1" >&2; exit 1; }
export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PYTHONDONTWRITEBYTECODE=1
unset GDN_LIBRARY MAKEFLAGS MFLAGS # rustc would look for make's job server

echo "== Python"
"$python" check_gdn.py

echo "== PyTorch"
if "$python" -c 'import importlib.util as u; exit(not u.find_spec("torch"))'; then
    "$python" torch_noise.py
else
    echo "skipped: $python has no PyTorch; set PYTHON to one that has"
fi

echo "== Rust"
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
"${RUSTC:-rustc}" --edition 2021 -D warnings -O -L "$libraries" fit.rs -o "$out/fit"
"$out/fit"
