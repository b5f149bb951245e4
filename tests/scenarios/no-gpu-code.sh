#!/bin/sh
# Programs that never touch a GPU must not notice the library.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
require make python3
use_standin
unset LD_LIBRARY_PATH

step "a pipeline, make and Python"
printf 'all:\n\t@echo made | tr a-z A-Z\n' >"$scratch/Makefile"
undisturbed 3 sh -c 'seq 1000 | sort -r | head -n 2; exit 3'
expect_silence
undisturbed 0 make -s -f "$scratch/Makefile"
expect_silence
undisturbed 0 python3 -B -c '
import ctypes, os, signal, subprocess
print(subprocess.call("true"), signal.getsignal(signal.SIGINT), len(os.listdir("/proc/self/task")))
print(hasattr(ctypes.CDLL(None), "cuInit"))'
expect_silence
expect_files

step "no threads, handlers, descriptors or libraries"
undisturbed 0 grep -E '^(Threads|SigBlk|SigIgn|SigCgt):' /proc/self/status
undisturbed 0 ls /proc/self/fd
profiled 0 cat /proc/self/maps
expect_line "$out" libgpuprof
expect_no_line "$out" 'lib(elf|z|zstd|lz4|cuda)[.-]'
expect_files
