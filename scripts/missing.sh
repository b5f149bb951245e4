# shellcheck shell=sh
# How the scripts and the tests name what is not installed. They set $top, the source tree.

# missing_programs PROGRAM...: prints, on one line, those that cannot be found, each with its
# package. It prints nothing if all are there.
missing_programs() (
    list=
    for program; do
        ! command -v "$program" >/dev/null || continue
        package=
        while read -r name programs; do
            case "$name: $programs " in
            '#'*) ;;
            *" $program "*) package=$name ;;
            esac
        done <"${top:?}/scripts/packages"
        list="${list:+$list, }$program${package:+ (Debian: $package)}"
    done
    printf '%s' "$list"
)
