#!/bin/sh
# Python frameworks give the same results with the library as without.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need images-22-frontend
use_gpu
require python3
export XLA_PYTHON_CLIENT_PREALLOCATE=false PYTHONDONTWRITEBYTECODE=1
export CUPY_CACHE_DIR="$scratch/cupy.cache" TRITON_CACHE_DIR="$scratch/triton.cache"

try_framework() (
    out=$scratch/$1.out err=$scratch/$1.err
    mkdir "$1"
    cd "$1"
    undisturbed 0 python3 "$programs/frameworks/with_$1.py" "$images/work.cubin"
    echo "$1: $(cat "$out")"
    sed -i '/^gpuprof/!d' "$err"
    if [ "$1" = cupy ]; then
        expect_silence
        expect_launches 2
    else
        expect_message "no counters"
        expect_files
    fi
)

set --
for framework in torch triton jax cupy; do
    python3 -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$framework'))" ||
        skip "install $framework for python3"
done
for framework in torch triton jax cupy; do
    try_framework $framework &
    set -- "$@" $!
done
failed=0
for pid; do
    wait "$pid" || failed=1
done
exit $failed
