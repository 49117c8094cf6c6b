#!/bin/sh
# deb.sh FOLDER VERSION packs the files installed under FOLDER/root, and leaves the package beside
# FOLDER.
set -eu
umask 022
cd "$1"
version=$2

strip --strip-unneeded root/usr/bin/gdn root/usr/lib/*/libgdn.so."$version"
strip --strip-debug root/usr/lib/*/libgdn.a
find root/usr/share -name '*.1' -exec gzip -9n {} +
mv root/usr/share/doc/gdn/LICENSE root/usr/share/doc/gdn/copyright

mkdir debian root/DEBIAN
touch debian/control # dpkg-shlibdeps will not run without one
depends=$(dpkg-shlibdeps -O root/usr/bin/gdn root/usr/lib/*/libgdn.so."$version")

echo 'activate-noawait ldconfig' >root/DEBIAN/triggers
echo "libgdn ${version%%.*} gdn (>= $version)" >root/DEBIAN/shlibs
cat >root/DEBIAN/control <<END
Package: gdn
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The gdn authors
Section: science
Priority: optional
Installed-Size: $(du -sk root/usr | cut -f 1)
Depends: ${depends#shlibs:Depends=}
Suggests: gnuplot-nox, libjansson-dev
Description: gradient descent, and how noisy it is
 A C library of optimizers, regularizers and measures of gradient noise, with
 its headers and the gdn command.
END
dpkg-deb --root-owner-group -Zgzip --build root ..
