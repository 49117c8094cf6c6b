#!/bin/bash
# installed.sh BUILD installs gdn from its tarball, its .deb and a git URL, outside the checkout,
# and uses each copy as a stranger would. The tarball and the clone hold the latest commit.
set -euo pipefail
checkout=$PWD
build=$(realpath "$1")
make -s dist deb BUILD="$1"
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"

# An example that uses a model needs all that gdn.pc promises.
mkdir consumer
cp "$checkout"/tests/checks/consumer/* "$checkout"/examples/*.h consumer
examples=$(grep -l gdn_model_create "$checkout"/examples/*.c)
cp "${examples%%$'\n'*}" consumer/example.c
printf '%s\n' '1 1:1 2:0.5' '1 1:2' '-1 1:-1 2:0.5' '-1 1:-2' >separable.svm

# use PREFIX LIBDIR
use() (
    export PKG_CONFIG_PATH=$2/pkgconfig
    read -ra shared <<<"$(pkg-config --cflags --libs gdn)"
    read -ra static <<<"$(pkg-config --cflags --libs --static gdn)"
    cc consumer/example.c "${shared[@]}" -lm -o shared
    LD_LIBRARY_PATH=$2 ./shared >/dev/null
    cc -static consumer/example.c "${static[@]}" -o static
    ./static >/dev/null
    cmake -S consumer -B cmake -DEXAMPLE=example.c >/dev/null
    cmake --build cmake >/dev/null
    LD_LIBRARY_PATH=$2 cmake/consumer >/dev/null
    rm -rf cmake shared static

    "$1/bin/gdn" train separable.svm --test separable.svm --model logistic --optimizer 'sgd lr=1' \
        --batch full --epochs 20 --json | tail -n 1 | grep -E '"test_accuracy": ?1(\.0*)?[,}]'
    ls "$1"/share/man/man1/gdn.1* "$1"/share/doc/gdn/licenses/blis.txt >/dev/null
)

# from_source FOLDER
from_source() {
    make -s -C "$1" install PREFIX="$outside/prefix"
    use "$outside/prefix" "$outside/prefix/lib"
    make -s -C "$1" uninstall PREFIX="$outside/prefix"
    if find prefix ! -type d | grep .; then
        echo "make uninstall left those" >&2
        exit 1
    fi
}

echo "== from the tarball"
mkdir tarball
tar -xzf "$build"/gdn-*.tar.gz -C tarball --strip-components 1
from_source tarball

echo "== from a git URL"
git -c advice.detachedHead=false clone -q "file://$checkout" clone
from_source clone

# apt says whether this system meets the package's needs, and dpkg installs it in a root of its own.
echo "== from the .deb"
apt-get -qq install --simulate "$build"/gdn_*.deb >/dev/null
mkdir -p root/var/lib/dpkg
PATH=$PATH:/usr/sbin:/sbin dpkg --root="$outside/root" --log=/dev/null --force-not-root \
    --force-depends --install "$build"/gdn_*.deb >dpkg.log 2>&1 || { cat dpkg.log; exit 1; }
PKG_CONFIG_SYSROOT_DIR=$outside/root use "$outside/root/usr" "$outside/root/usr/lib/$(cc -print-multiarch)"
