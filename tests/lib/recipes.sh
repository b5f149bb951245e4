# shellcheck shell=sh disable=SC2086,SC2154
# How the programs that CUDA tests `need` are built. The variables are cuda.sh's, and those that
# hold flags are meant to be split.

# drive[-SANITIZER]
build_drive() {
    compiler=cc
    [ $# = 0 ] || compiler="clang-22 -fsanitize=$1"
    require "${compiler%% *}"
    $compiler -O1 -D_GNU_SOURCE -Wall -Wextra -Werror -isystem "$cuda/include" "$programs"/drive/*.c \
        -L"$cuda/lib64/stubs" -lcuda -pthread -o drive
}

# Programs and images without counters.
build_plain() {
    require "$cuda/bin/nvcc"
    "$cuda/bin/nvcc" -arch="$architectures" -cudart shared "$programs/app.cu" -o app
    "$cuda/bin/nvcc" -arch="$architectures" -ptx "$programs/work.cu" -o work.ptx
    make_images work
}

# make_images NAME: from NAME.ptx. With -lineinfo a cubin has the PTX that the stand-in runs.
make_images() {
    "$cuda/bin/ptxas" -arch="$architectures" -lineinfo "$1.ptx" -o "$1.cubin"
    "$cuda/bin/ptxas" -arch="$architectures" "$1.ptx" -o "$1.bare.cubin"
    set -- "$1" "--image3=kind=elf,sm=${architectures#sm_},file=$1.bare.cubin" \
        "--image3=kind=ptx,sm=${architectures#sm_},file=$1.ptx"
    "$cuda/bin/fatbinary" -64 --compress=false --create="$1.fatbin" "$2" "$3"
    "$cuda/bin/fatbinary" -64 --compress-all --create="$1.zstd.fatbin" "$2" "$3"
    "$cuda/bin/fatbinary" -64 --compress-all --compress-mode=speed --create="$1.lz4.fatbin" "$2" "$3"
    "$cuda/bin/fatbinary" -64 --create="$1.ptx.fatbin" "$3"
}
