#!/bin/sh
# gpuprof inspect reads what holds HIP's and OpenMP's device code.
# shellcheck disable=SC2086,SC2046 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

need stockhip-frontend stockomp-amd-ir stockomp-cpu-frontend
built=$cache/stockhip-frontend

# shows FILE PATTERN...
shows() {
    step "${1##*/}"
    run 0 gpuprof inspect "$1"
    shift
    cat "$out"
    for pattern; do
        expect_line "$out" "$pattern"
    done
}

for file in app plugin.so work.o work.bundle work.co; do
    shows "$built/$file" 'amdgcn-amd-amdhsa.*gfx900' triple
done
shows "$cache/stockomp-amd-ir/app" 'amdgcn-amd-amdhsa.*gfx900' twice
shows "$cache/stockomp-cpu-frontend/app" "$cpu_triple" twice

find_hip_clang 22
two="$clang $hip_flags --offload-arch=gfx90a:xnack- --offload-arch=gfx1100 $hip/work.hip -c"
for version in 2 3; do
    COMPRESSED_BUNDLE_FORMAT_VERSION=$version $two --offload-compress -fprofile-generate \
        -o "$scratch/compressed$version.o"
    grep -q CCOB "$scratch/compressed$version.o" || fail "the bundle is not compressed"
done
ld -r "$scratch/compressed2.o" "$scratch/compressed3.o" -z muldefs -o "$scratch/joined.o"
shows "$scratch/joined.o" triple
expect_equal "$(grep -c 'gfx90a:xnack-' "$out") $(grep -c gfx1100 "$out")" "2 2" "the number of images"
expect_equal "$(grep -c 'does not count atomically' "$out")" 4 "the number of warnings"

for processor in gfx803 gfx90a gfx1030 gfx1100 gfx1200; do
    $clang $hip_flags --offload-arch=$processor --cuda-device-only -fprofile-generate \
        -fprofile-update=atomic "$hip/work.hip" -o "$scratch/$processor.bundle"
    shows "$scratch/$processor.bundle" triple
    expect_no_line "$out" atomically
done

$two -fgpu-rdc -o "$scratch/relocatable.o"
shows "$scratch/relocatable.o" 'amdgcn-amd-amdhsa.*gfx90a:xnack-' gfx1100

step "a bundle that is cut short"
head -c 5000 "$built/work.bundle" >cut.bundle
run 1 gpuprof inspect cut.bundle
cat "$out" "$err" >said
expect_line said "offload bundle is cut short"
