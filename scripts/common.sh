# shellcheck shell=sh
# What the scripts here and in .ci share. They set $top, the source tree.

# shellcheck source=scripts/missing.sh
. "${top:?}/scripts/missing.sh"
jobs=$(nproc)

say() {
    printf '== %s\n' "$*"
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
    quiet_output=$("$@" 2>&1) && return
    printf '%s\n' "$quiet_output" | tail -n 80 >&2
    die "failed: $*"
}

require_programs() {
    missing=$(missing_programs "$@")
    [ -z "$missing" ] || die "not installed: $missing"
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs the missing Debian packages among the first words of the lines on standard input.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "not a Debian system: assuming that what scripts/packages lists is installed"
        return
    fi
    set --
    while read -r package _; do
        case $package in '' | '#'*) continue ;; esac
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            set -- "$@" "$package"
    done
    [ $# -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || command -v sudo >/dev/null ||
        die "there is no sudo here, so run this as root first: apt-get install $*"
    say "installing $*"
    as_root apt-get -qq -o DPkg::Lock::Timeout=300 update || say "going on with the old package lists"
    quietly as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y -o DPkg::Lock::Timeout=300 --no-install-recommends install "$@"
    # Debian has just made services of these, but the tests start their own.
    for package; do
        case $package in munge | slurmctld | slurmd)
            as_root invoke-rc.d --quiet "$package" stop >/dev/null 2>&1 || true
            quietly as_root update-rc.d "$package" disable
            ;;
        esac
    done
}

# build_in FOLDER [CONFIGURE-OPTION]...: configures and builds there, and stays there.
build_in() {
    say "building in $1"
    require_programs make
    if [ ! -x "$top/configure" ]; then
        require_programs autoreconf automake libtoolize pkg-config
        quietly autoreconf -i "$top"
    fi
    { mkdir -p "$1" && cd "$1"; } || die "cannot create $1"
    shift
    quietly "$top/configure" "$@"
    quietly make -j"$jobs"
}
