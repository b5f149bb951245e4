# shellcheck shell=sh disable=SC2034
# For the tests of the commands: . "${0%/*}/common.sh"

# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"

PATH=$build/tests/cli:$PATH
sources=$top/tests/programs/cli
nvptx=nvptx64-nvidia-cuda
amdgcn='amdgcn-amd-amdhsa'
unset LLVM_COV LLVM_PROFDATA NO_COLOR
require clang++-22 llvm-profdata-22 llvm-cov-22 python3

# compile_sides FOLDER FLAG...: builds ./host and ./device from FOLDER, runs them, and leaves
# host.profraw and device.profraw.
compile_sides() {
    sides_folder=$1
    shift
    clang++-22 -Wl,--build-id "$@" "$sides_folder/host.cc" -o host
    clang++-22 -Wl,--build-id "$@" -DDEVICE "$sides_folder/device.cc" -o device
    LLVM_PROFILE_FILE=host.profraw ./host
    LLVM_PROFILE_FILE=device.profraw ./device
}

# sides-coverage or sides-pgo
build_sides() {
    if [ "$1" = pgo ]; then
        compile_sides "$sources" -fprofile-generate
    else
        compile_sides "$sources" -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc
    fi
}

# forge_device coverage|pgo OUTPUT [OPTION]...: see forge.c.
forge_device() {
    forged_from=$cache/sides-$1 forged_to=$2
    shift 2
    forge "$@" "$forged_from/device.profraw" "$forged_from/device" "$forged_to"
}

# line_count LCOV FILE LINE: the count, or "-".
line_count() {
    FILE=$2 awk -F '[:,]' -v line="$3" '
        /^SF:/ { inside = substr($0, 4) == ENVIRON["FILE"] }
        inside && $1 == "DA" && $2 == line { count = $3 }
        END { print count == "" ? "-" : count }' "$1"
}

# expect_lines LCOV HOST-RUNS DEVICE-RUNS FILE...: each line that ends in "// HOST DEVICE" has that
# count, times the runs. With no runs, a side is not in the report at all.
expect_lines() {
    lines_lcov=$1 lines_host=$2 lines_device=$3
    shift 3
    for lines_file; do
        awk -v host="$lines_host" -v device="$lines_device" '/\/\/ [-0-9]+ [-0-9]+$/ {
            counted = (host && $(NF - 1) != "-") || (device && $NF != "-")
            print FNR, counted ? host * $(NF - 1) + device * $NF : "-"
        }' "$lines_file" >"$scratch/wanted"
        [ -s "$scratch/wanted" ] || fail "$lines_file gives no counts"
        while read -r lines_number lines_wanted; do
            expect_equal "$(line_count "$lines_lcov" "$lines_file" "$lines_number")" \
                "$lines_wanted" "the count of $lines_file:$lines_number"
        done <"$scratch/wanted"
    done
}

# json FILE EXPRESSION: prints a Python expression of j, the file's contents.
json() {
    python3 -c 'import json, sys
j = json.load(open(sys.argv[1], encoding="utf-8"))
sys.stdout.buffer.write(str(eval(sys.argv[2])).encode() + b"\n")' "$1" "$2"
}

# xml FILE EXPRESSION: the same of x, the root element.
xml() {
    python3 -c 'import sys, xml.etree.ElementTree
x = xml.etree.ElementTree.parse(sys.argv[1]).getroot()
sys.stdout.buffer.write(str(eval(sys.argv[2])).encode() + b"\n")' "$1" "$2"
}

# report_all STATUS ARGUMENT...: writes all.txt, all.info, all.xml and all.html, which must agree.
report_all() {
    all_status=$1
    shift
    run "$all_status" gpuprof report "$@" -f text -o all.txt -f lcov -o all.info -f cobertura -o all.xml \
        -f html -o all.html
    python3 "$top/tests/cli/formats_agree.py" all
}

# on_terminal COMMAND...: what it prints on a terminal goes to $out.
on_terminal() {
    TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" >"$out" </dev/null
}

# indexed_entry PROFDATA NAME: the first counter of each function of that name.
indexed_entry() {
    llvm-profdata-22 merge --text "$1" -o - |
        awk -v name="$2" '$0 == name { found = 1 } found && /^# Counter Values/ { getline; print; found = 0 }'
}
