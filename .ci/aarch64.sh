#!/bin/bash
# Cross-compiles the library, and runs the tests of the array calls under qemu-user. It uses
# Clang, since neither Debian 12 nor conda-forge has GCC 16 as a cross compiler.
set -euo pipefail
triplet=aarch64-linux-gnu
build=build/aarch64
root=$PWD/$build/root

# The Arm libraries are unpacked here with package lists of their own, so that the system does not
# have to take on a second architecture.
if [[ ! -d $root ]]; then
    packages=$PWD/$build/packages
    mkdir -p "$packages/lists/partial"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$packages"
        -o Dir::State::lists="$packages/lists" -o Dir::State::status=/dev/null)
    "${apt[@]}" update
    (cd "$packages" && "${apt[@]}" download check libsubunit-dev libblis-serial-dev libjansson-dev)
    for package in "$packages"/*.deb; do dpkg-deb -x "$package" "$packages/root"; done
    mv "$packages/root" "$root"
fi

shopt -s nullglob
tests=(tests/{base,kernel,regularize,optimize,noise}/test_*.c)
make -s "$build/run-tests" BUILD=$build CC="clang-22 --target=$triplet" \
    AR=$triplet-ar OBJCOPY=$triplet-objcopy CFLAGS=-O2 LDFLAGS="-static -L$root/usr/lib/$triplet" CHECK_LIBS='-lcheck -lsubunit' \
    BLIS_INCLUDE="$root/usr/include/$triplet/blis-serial" \
    BLIS_ARCHIVE="$root/usr/lib/$triplet/blis-serial/libblis.a" \
    TEST_SOURCES="${tests[*]}" COMMAND_PARTS= COMMAND_LIBS= FUZZ_NAMES=

# qemu-user cannot start threads in the child of a process that has some.
qemu-aarch64 "$build/run-tests" -fork
