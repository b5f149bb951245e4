#!/bin/sh
# gpuprof inspect, on each kind of file.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
need plain straight sides-coverage sides-pgo

step "a program, a library, an archive, PTX, a cubin and fat binaries"
cuda_cc 22 -fprofile-instr-generate -fcoverage-mapping --offload-arch=sm_75 -fPIC -c "$sources/weights.cu" -o a.o
# shellcheck disable=SC2086 # Several words.
"$clang" -fprofile-instr-generate a.o $cudart -o app
"$clang" -fprofile-instr-generate -shared a.o -o liba.so
strip app
ar rc liba.a a.o
for file in app liba.so liba.a a.o; do
    run 0 gpuprof inspect $file
    expect_silence
    for architecture in sm_75 "$architectures"; do
        expect_line "$out" "image [0-9]: $nvptx $architecture, ELF, [0-9]+ bytes: [0-9]+ functions, [0-9]+ coverage counters"
    done
    expect_line "$out" '^    every_tenth\(int, int volatile\*\): 2 counters$'
    expect_no_line "$out" '^    main'
done
cuda_cc 22 -fprofile-generate --offload-device-only -S "$sources/weights.cu" -o a.ptx
make_images a
for file in a.ptx a.cubin a.fatbin a.zstd.fatbin; do
    run 0 gpuprof inspect --mangled $file
    expect_line "$out" 'PGO counters'
    expect_line "$out" '^    _Z6kernelv: 1 counter$'
done
run 0 gpuprof inspect --summary app
expect_no_line "$out" every_tenth

step "code without counters, and no device code"
run 0 gpuprof inspect "$cache/plain/app" /bin/sh
expect_line "$out" 'PTX, [0-9]+ bytes: no counters; --instrument counts its lines of PTX$'
expect_line "$out" "ELF, [0-9]+ bytes: no counters; --sass counts each kernel's instructions\$"
expect_line "$out" 'gpuprof-exec --instrument'
expect_line "$out" '^  no device code$'
run 0 gpuprof inspect "$cache/straight/straight.ptx" "$cache/straight/straight.cubin"
expect_line "$out" 'PTX, .*--instrument counts its source lines$'
expect_line "$out" 'ELF, .*--sass counts its source lines$'

step "profiles"
forge_device coverage a.profraw -u -v 11 -c 50
run 0 gpuprof inspect a.profraw "$cache/sides-pgo/host.profraw"
expect_line "$out" 'from gpuprof, unfinished: 5 functions, .*MC/DC, raw version 11$'
expect_line "$out" "from LLVM's runtime: 3 functions, .* PGO counters, raw version 10$"
expect_equal "$(grep -A2 'same<int>' "$out" | head -n 3 | xargs)" 'int same<int>(int) counts: 100 3 uniform: 50 1'

step "bad input is named, and the other files are still shown"
forge_device coverage a.profraw
head -c 200 a.profraw >torn.profraw
head -c 300 "$cache/plain/work.fatbin" >torn.fatbin
run 1 gpuprof inspect absent . "$sources/host.cc" torn.profraw torn.fatbin a.profraw
expect_line "$err" 'absent: No such file'
expect_line "$err" '\.: Is a directory'
expect_line "$err" 'host.cc: it is not a program'
expect_line "$err" 'torn.profraw: it is cut short'
expect_line "$err" 'torn.fatbin: .*short'
expect_line "$out" device_only
run 2 gpuprof inspect
