# shellcheck shell=sh disable=SC2034,SC2046,SC2086
# For tests of HIP and OpenMP programs: . "${0%/*}/../lib/offload.sh"
# AMD GPUs are simulated, under the real runtimes. Variables that hold flags are meant to be split.

# shellcheck source=tests/lib/test.sh
. "${0%/*}/../lib/test.sh"
# shellcheck source=tests/lib/lines.sh
. "$top/tests/lib/lines.sh"

hip=$top/tests/programs/hip
openmp=$top/tests/programs/openmp
kfd=$build/tests/drivers/kfd/libkfd.so
amd_profile=amdgcn-amd-amdhsa.default.profraw
cpu_triple=x86_64-pc-linux-gnu
cpu_profile=$cpu_triple.default.profraw
frontend='-fprofile-instr-generate -fcoverage-mapping'
ir='-fprofile-generate'

require_amd
require clang-22 clang-linker-wrapper-22 ld.lld-22 llvm-config-22 python3
llvm=$(llvm-config-22 --prefix)
# Other versions of clang come without a bundler, or without a linker for AMD GPUs.
PATH=$PATH:$llvm/bin
# Clang 23 has a sysroot of its own, with an older libc than HIP's.
libraries="-L$(dirname "$(cc -print-file-name=libamdhip64.so)") -lamdhip64 -ldl -pthread"
libraries="$libraries -Wl,--allow-shlib-undefined"
rocm_flags="--rocm-path=/usr --rocm-device-lib-path=$(cc -print-file-name=amdgcn/bitcode)"
export OMP_TARGET_OFFLOAD=mandatory
# For programs in which a collector of LLVM's runs. If the host profile's name has %m, as gpuprof-exec's
# default does, LLVM looks for its last slash from beyond its end, in uninitialised memory. Now and then
# it finds one there, and writes the device's counts over the host's.
plain_names='LLVM_PROFILE_FILE=host.profraw GPUPROF_FILE=default.profraw'

# has_rocm 5|6 [PART]: 5 is Debian's. PART is what only 6 can do.
has_rocm() {
    [ "$1" = 5 ] || can_test "${2:-the runs on ROCm 6}" require_toolchain GPUPROF_TEST_ROCM6 "ROCm 6"
}

# use_rocm 5|6 [PROCESSOR [COUNT]]: chooses the runtime and the GPUs for what follows. Where there
# is no ROCm 6, 5 takes its place.
use_rocm() {
    processor=${2:-gfx900}
    topology=$scratch/topology-$processor-${3:-1}
    [ -d "$topology" ] || "$top/tests/drivers/kfd/make-topology" "$topology" "$processor" "${3:-1}"
    rocm_path=
    if [ "$1" = 6 ] && has_rocm 6; then
        # What the tests use of HIP is the same in both, so one build serves.
        mkdir -p "$scratch/rocm6"
        ln -sf "$GPUPROF_TEST_ROCM6/lib/libamdhip64.so.6" "$scratch/rocm6/libamdhip64.so.5"
        rocm_path=$scratch/rocm6:$GPUPROF_TEST_ROCM6/lib
    fi
}

# on_amd STATUS [NAME=VALUE]... COMMAND...: as run, with the GPUs but not the library.
on_amd() {
    amd_status=$1
    shift
    run "$amd_status" env KFD_TOPOLOGY="$topology" LD_LIBRARY_PATH="$rocm_path" LD_PRELOAD="$kfd" "$@"
}

# The same with the library preloaded, and nothing else set for it.
profiled_on_amd() {
    amd_status=$1
    shift
    on_amd "$amd_status" LD_PRELOAD="$kfd:$shim" "$@"
}

# find_hip_clang 19|22|23: sets $clang and $hip_flags. ROCr 5.2 takes no newer code objects.
find_hip_clang() {
    require_clang "$1"
    hip_flags="-nogpuinc -nogpulib -fhip-new-launch-api -mcode-object-version=4 -fPIC"
    [ "$1" != 23 ] || hip_flags="$hip_flags --no-offload-new-driver -B$llvm/bin"
}

# for_device FLAG...: prints the flags so that only device code gets them.
for_device() {
    for device_flag; do
        printf -- '-Xarch_device %s ' "$device_flag"
    done
}

# expect_calls PROFILE NAME COUNT: a function without branches has one record, with this count. In
# IR profiles a source's name comes before that of a function which has become static, and OpenMP's
# optimiser may have made a private copy, which then takes all calls.
expect_calls() {
    profdump "$1" >"$scratch/dump" || fail "$1 is not a sound profile"
    called=$2
    ! grep -q "$2\.internalized " "$scratch/dump" || called=$2.internalized
    expect_equal "$(awk -v name="(^|[;:])$called\$" '$1 ~ name { print $3 }' "$scratch/dump")" "$3" \
        "$2 in $1"
}

# expect_work PROFILE LAUNCHES: the counts of work.hip's functions. Its kernel's own are checked
# if they are front-end counters: threads, inside the bound, three for the &&, and odd ones.
expect_work() {
    expect_calls "$1" triple $((100 * $2))
    expect_calls "$1" halve $((100 * $2))
    if profdump "$1" | grep -q '^# .* frontend'; then
        expect_equal "$(counts "$1" work | sed 's/ [bu].*//')" \
            "$((256 * $2)) $((200 * $2)) $((200 * $2)) $((200 * $2)) $((100 * $2))" "work in $1"
    fi
}

# expect_regions PROFILE RUNS: the counts of regions.c's functions.
expect_regions() {
    expect_calls "$1" once $((10 * $2))
    expect_calls "$1" twice $((20 * $2))
}

# omp_cc cpu|amd [LAUNCHER] ARGUMENT...: clang-22 for that device. LAUNCHER is gpuprof-cc or env.
omp_cc() {
    case $1 in
    cpu) omp_flags="-fopenmp-targets=$cpu_triple" ;;
    amd) omp_flags="--offload-arch=gfx900 $omp_bare -mcode-object-version=5" ;;
    esac
    omp_launcher=$2
    shift 2
    "$omp_launcher" clang-22 -fopenmp $omp_flags -Wl,-rpath,"$llvm/lib" "$@"
}
omp_bare='-DBARE -fopenmp-extensions -nogpulib -lomptarget'

# The host programs, which have no counters.
build_hiphost() {
    host_flags="-O1 -D_GNU_SOURCE -Wall -Wextra -Werror"
    cc $host_flags -c "$hip/drive.c"
    cc drive.o -lamdhip64 -ldl -pthread -o drive
    cc $host_flags "$hip/direct.c" -lhsa-runtime64 -o direct
    for tool in spy other-queue; do
        cc $host_flags -fPIC -shared "$hip/$tool.c" -o $tool.so
    done
}

# stockhip-frontend|ir|plain: work.hip from clang-22 alone, as a program, a plugin and code objects.
build_stockhip() {
    need hiphost
    find_hip_clang 22
    case $1 in
    frontend) set -- -O2 -fprofile-update=atomic "$(for_device $frontend -fcoverage-mcdc)" ;;
    ir) set -- -O1 -fprofile-update=atomic "$(for_device $ir)" ;;
    plain) set -- -O2 ;;
    esac
    stock="$clang $hip_flags --offload-arch=gfx900 $* $hip/work.hip"
    $stock -c
    $stock --cuda-device-only -o work.bundle
    $stock --cuda-device-only --no-gpu-bundle-output -o work.co
    cc "$cache/hiphost/drive.o" work.o -lamdhip64 -ldl -pthread -o app
    cc -shared work.o -lamdhip64 -o plugin.so
}

# stockomp-cpu|amd-frontend|ir: regions.c from clang-22 alone, with counters on both sides (app) and
# on the device only (device-only).
build_stockomp() {
    if [ "$2" = ir ]; then set -- "$1" $ir; else set -- "$1" $frontend; fi
    stock_device=$1
    shift
    omp_cc "$stock_device" env -fprofile-update=atomic "$@" "$openmp/regions.c" -o app
    omp_cc "$stock_device" env -fprofile-update=atomic $(for_device "$@") "$openmp/regions.c" \
        -o device-only
}

# hip_cc 19|22|23 ARGUMENT...: clang through gpuprof-cc, for the simulated processor.
hip_cc() {
    find_hip_clang "$1"
    shift
    gpuprof-cc "$clang" $hip_flags --offload-arch="${processor:-gfx900}" "$@"
}

# omp19_cc ARGUMENT...: clang-19 through gpuprof-cc. It is the one whose device runtime is packaged.
omp19_cc() {
    require_openmp19
    omp19=$GPUPROF_TEST_OPENMP19/usr/lib/llvm-19/lib
    gpuprof-cc clang-19 -fopenmp -L"$omp19" "$@"
}

# hip23_link LAUNCHER ARGUMENT...: the link to which clang 23 adds HIP, and its own collector.
hip23_link() {
    find_hip_clang 23
    mkdir -p "$scratch/rocm/lib"
    ln -sf "$(cc -print-file-name=libamdhip64.so)" "$scratch/rocm/lib"
    link_launcher=$1
    shift
    "$link_launcher" "$clang" --no-offload-new-driver --hip-link --rocm-path="$scratch/rocm" "$@" \
        -Wl,--allow-shlib-undefined -pthread
}
