# shellcheck shell=sh
# For tests that start launchers and their daemons. Source it before anything changes the folder.

isolated_test=$(realpath "$0")
isolated_folder=$PWD
PATH=$PATH:/usr/sbin

# Starts the test again in namespaces of its own. Its only network is then a private loopback, and
# all that it starts ends with it.
isolate() {
    if [ -n "${GPUPROF_TEST_ISOLATED:-}" ]; then
        ip link set lo up
        # With 127.0.0.1 alone, getaddrinfo() takes the machine to have no IPv4.
        ip address add 127.0.0.2/8 dev lo
        hostname localhost
        return
    fi
    require unshare ip
    set -- unshare --net --uts --pid --fork --kill-child --mount-proc
    [ "$(id -u)" = 0 ] || set -- "$@" --map-root-user
    "$@" true || skip "cannot make namespaces: run as root, and in a container add --privileged"
    cd "$isolated_folder" || exit
    GPUPROF_TEST_ISOLATED=1 "$@" "$isolated_test"
    exit
}

# write_in_turn FILE: makes the script "FILE RANK-VARIABLE COMMAND..." for a job of three ranks. Each
# starts only once the one before has ended, so nothing but the job makes them one run.
write_in_turn() {
    cat >"$1" <<'END'
#!/bin/sh
rank=$(printenv "$1")
shift
until [ "$rank" = 0 ] || rm "ended-$((rank - 1))" 2>/dev/null; do sleep 0.02; done
"$@" && { [ "$rank" = 2 ] || touch "ended-$rank"; }
END
    chmod +x "$1"
}
