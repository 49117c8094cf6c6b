#!/bin/sh
# Installs those of the named Debian packages that are missing. Elsewhere, it names them.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Install your system's equivalents of: $*"
    exit 0
fi

missing=
for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

echo "Installing$missing"
as_root apt-get -qq update
# shellcheck disable=SC2086 # one word for each package
as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
    $missing >/dev/null
