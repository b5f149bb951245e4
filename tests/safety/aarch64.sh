#!/bin/sh
# The library and its dlsym stub on aarch64, cross-built and run under qemu-user.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
require aarch64-linux-gnu-gcc qemu-aarch64
sysroot=$(dirname "$(dirname "$(realpath "$(aarch64-linux-gnu-gcc -print-file-name=libc.so.6)")")")
need images-22-frontend
use_standin

# The libraries that gpuprof opens have the same headers everywhere. PTX needs none of them to run.
mkdir include
for header in gelf.h libelf.h zlib.h zconf.h zstd.h zstd_errors.h lz4.h; do
    ln -s "/usr/include/$header" include
done
cross="aarch64-linux-gnu-gcc -O0 -fPIC -mbranch-protection=standard -Wall -Wextra -Werror -I$top -I$top/src"
cross="$cross -isystem $PWD/include -isystem $cuda/include -include $PWD/config.h"
grep -v HAVE_HSA "$build/config.h" >config.h
# shellcheck disable=SC2086 # The compiler is several words.
{
    mkdir base
    (cd base && $cross -fvisibility=hidden -c "$top"/src/base/*.c "$top"/src/covmap/*.c \
        "$top"/src/profile/*.c "$top"/src/image/*.c)
    $cross -fvisibility=hidden -shared base/*.o "$top"/src/ptx/*.c "$top"/src/ptx/*/*.c "$top"/src/core/*.c \
        "$top"/src/cuda/*.c "$top"/src/cuda/*/*.c "$top"/src/preload/*.[cS] "$top"/src/sass/*.c \
        -Wl,-z,defs,--version-script="$top/src/preload/versions.map" -o libgpuprof.so
    $cross -fvisibility=hidden -shared -Wl,-Bsymbolic,-soname,libcuda.so.1 base/*.o "$top"/tests/drivers/cuda/*.c \
        "$top"/tests/drivers/cuda/sim/*.c -lm -o libcuda.so.1
    $cross "$programs"/drive/*.c ./libcuda.so.1 -o drive
    $cross -shared "$programs/hosts/next-tool.c" -o next-tool.so
}

# emulate PRELOADS STEP...
emulate() {
    preloads=$1
    shift
    rm -f "$profile"
    run 0 qemu-aarch64 -cpu max,pauth-impdef=on -L "$sysroot" -E LD_LIBRARY_PATH="$scratch" \
        -E LD_PRELOAD="$preloads" "$scratch/drive" "$@" init create module="$images/work.ptx" launch unload
    expect_launches 1
}

step "each route to the driver"
for route in link default dlsym proc1 proc2; do
    emulate libgpuprof.so route=$route
    expect_silence
done

step "another preload's RTLD_NEXT is still relative to that preload"
for preloads in libgpuprof.so:next-tool.so next-tool.so:libgpuprof.so; do
    emulate $preloads
    expect_equal "$(cat "$out" "$err" | grep -c "tool: load")" 1 "the number of calls that the other tool saw"
done
