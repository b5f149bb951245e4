#!/bin/sh
# gpuprof report, given odd paths, moved sources and bad input.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
need sides-coverage

# build_here FOLDER [FLAG]...: a copy of the sources, built and profiled into prof.
build_here() {
    here=$1
    shift
    [ -d "$here" ] || cp -R "$sources" "$here"
    chmod -R u+w "$here"
    compile_sides "$here" -fprofile-instr-generate -fcoverage-mapping "$@"
    forge device.profraw device "prof/$profile"
    mv host.profraw prof
    rm device device.profraw
}

step "names and paths stay text"
# shellcheck disable=SC2016 # No shell may expand this.
odd='-a b "q'\'' <img src=x onerror=alert(1)> é#?%41&,$(touch pwned)'
build_here "./$odd"
mv prof "./$odd.prof"
run 0 gpuprof report -f html -o "./$odd.html" -f llvm-html -o llvm -f cobertura -o a.xml -f json -o a.json -f lcov -o a.info -- "$odd.prof"
expect_silence
expect_lines a.info 1 1 "$PWD/$odd/shared.h"
expect_equal "$(json a.json 'j["data"][0]["files"][0]["filename"]')" "$PWD/$odd/device.cc"
[ ! -e pwned ] || fail "a path went through a shell"
if grep -r '<img' "./$odd.html" llvm a.xml; then fail "a path became markup"; fi
expect_equal "$(xml a.xml 'x.find(".//class").get("filename")')" "$odd/device.cc"
python3 - "$odd.html" llvm <<'END'
import html, os, re, sys, urllib.parse
for folder in sys.argv[1:]:
    index = open(folder + "/index.html", encoding="utf-8").read()
    links = re.findall(r"""href=['"](coverage/[^'"]*)""", index)
    paths = {urllib.parse.unquote(urllib.parse.urlsplit(html.unescape(link)).path) for link in links}
    assert len(paths) == 3, paths
    assert all(os.path.isfile(os.path.join(folder, path)) for path in paths), paths
END

step "sources that have moved"
build_here old
mv old new
run 1 gpuprof report prof -f html -o html
expect_line "$err" "cannot read 3 source files, such as $PWD/old/device.cc .*--remap"
run 0 gpuprof report prof
expect_message 'cannot read 3 source files'
run 0 gpuprof report prof --remap "$PWD/ol=/wrong" --remap "$PWD/old/=$PWD/new" -f html -o html -f lcov
expect_silence
expect_lines "$out" 1 1 "$PWD/new/shared.h"
expect_line "html/coverage$PWD/new/shared.h.html" 'device_only'
rm new/host.cc
run 0 gpuprof report prof --remap old=new -f html -o partial
expect_line "$err" 'cannot read 1 source file, such as .*new/host.cc'
expect_line "partial/coverage$PWD/new/shared.h.html" 'device_only'

step "a toolkit's headers are hidden, wherever it is"
mkdir -p src toolkit/include
cp "$sources"/*.cc src
cp "$sources/shared.h" toolkit/include
touch toolkit/include/cuda_runtime_api.h
sed -i 's/kernel(i);/kernel(CLAMP(0) + i);/' src/device.cc
build_here src -Itoolkit/include
run 0 gpuprof report prof -f lcov -o a.info -f text
expect_no_line "$out" 'shared\.h|differs\(int'
expect_no_line a.info 'shared\.h'
expect_line "$out" '^Not shown: 1 system header'
run 0 gpuprof report prof --system-headers --exclude 'src/h*' -f lcov
expect_equal "$(sed -n 's|^SF:.*/||p' "$out" | xargs)" "device.cc shared.h"
for glob in ./src ./src/ src/ "../$step_count/src"; do
    run 0 gpuprof report prof --include "$glob" -f lcov
    expect_equal "$(sed -n 's|^SF:.*/||p' "$out" | xargs)" "device.cc host.cc" "what $glob includes"
    run 0 gpuprof report prof --system-headers --exclude "$glob" -f lcov
    expect_equal "$(sed -n 's|^SF:.*/||p' "$out")" shared.h "what $glob leaves"
done
run 1 gpuprof report prof --include nothing
expect_message 'every source file is hidden'

step "profiles from another build"
build_here src
mv prof old
sed -i 's/return x + 1;/return x ? x : 1;/; s/y += 2;/y += x ? 2 : 3;/' src/shared.h
build_here src
run 1 gpuprof report old host --host
expect_line "$err" 'old/host.profraw: it is from another build than host'
run 0 gpuprof report old
expect_line "$err" 'old/host.profraw: it is from another build than host'
expect_line "$err" 'src/shared.h changed since the run'
expect_no_line "$out" 'host\.cc'
cp "prof/$mapping" old
run 0 gpuprof report old --device -f lcov
expect_line "$err" 'from another build than .*mapping.o: leaving out 1 changed function, such as _Z11device_onlyi'
expect_no_line "$out" '^FN.*device_only'
sed -i '1i// Every function moves.' src/shared.h
mv prof older
build_here src
run 0 gpuprof report older prof --device
expect_line "$err" 'profiles are from different builds: 3 functions moved'

step "one profile for two programs' kernels of the same name"
for name in a b; do
    echo "void kernel() {} int main() { kernel(); } void only_$name() {}" >$name.cc
    clang++-22 -fprofile-instr-generate -fcoverage-mapping $name.cc -o $name
    LLVM_PROFILE_FILE=$name.profraw ./$name
    forge $name.profraw $name "apart/$nvptx.$name.profraw"
done
run 0 gpuprof report apart -f lcov
expect_equal "$(grep -c '^FNDA:1,_Z6kernelv' "$out")" 2
forge -a b a.profraw a "shared/$profile"
run 0 gpuprof report shared -f lcov
expect_line "$err" 'leaving out _Z6kernelv: .*sum of one in .*a.cc and one in .*b.cc.*GPUPROF_FILE'
expect_no_line "$out" '^FN.*kernel'

step "no profile, or no usable one"
mkdir empty torn
run 1 gpuprof report empty
expect_message 'no profiles .* in empty'
run 1 gpuprof report absent
expect_message 'absent: No such file'
run 1 gpuprof report "$cache/sides-coverage/host"
expect_message 'add the folder of profiles'
forge_device coverage "prof/$profile"
head -c 300 "prof/$profile" >"torn/$profile"
run 1 gpuprof report torn
expect_line "$err" "skipping torn/$profile: it is cut short"
run 0 gpuprof report torn prof -f lcov
expect_lines "$out" 0 1 "$sources/shared.h"
run 1 gpuprof report prof --host
expect_message 'no usable host profile'
run 1 gpuprof report prof -b "$sources/shared.h"
expect_message 'not a profile, a program or a library'
run 1 gpuprof report prof -o /dev/full
expect_message 'cannot write /dev/full: No space'
run 1 gpuprof report prof -f html -o "prof/$profile/html"
expect_message 'cannot write .*Not a directory'

step "a mapping that is missing, or damaged anywhere"
forge_device coverage "prof/$profile"
mv "prof/$mapping" sound.o
run 1 gpuprof report prof -f lcov
expect_line "$err" 'has no coverage mapping beside it'
size=$(wc -c <sound.o)
for offset in $(seq 380 7 "$size"); do
    { head -c "$offset" sound.o && printf '\377' && tail -c +$((offset + 2)) sound.o; } >"prof/$mapping"
    status=0
    gpuprof report prof --divergence 2>"$err" || status=$?
    expect_equal "$status" 1 "the status with byte $offset damaged"
done

step "LLVM's tools are missing or too old"
forge_device coverage "prof/$profile"
mkdir bin
without_llvm="env PATH=$PWD/bin ROCM_PATH=/nonexistent $build/bin/gpuprof"
# shellcheck disable=SC2086 # Several words.
run 1 $without_llvm report prof -f json -o a.json -f lcov -o a.info -f html -o html -f cobertura -o a.xml -f text
expect_line "$err" 'no JSON was written: llvm-cov was not found; install LLVM 19 or later'
expect_line "$out" '^Warning: MC/DC is left out'
expect_lines a.info 0 1 "$sources/shared.h"
expect_line html/index.html 'shared\.h'
expect_line a.xml 'shared\.h'
[ ! -e a.json ] || fail "a.json was written"
run 1 env LLVM_PROFDATA=/bin/true gpuprof report prof -f json
expect_line "$err" "LLVM_PROFDATA is '/bin/true', which is not a working llvm-profdata"
printf '#!/bin/sh\necho LLVM version 14.0.6\n' >bin/llvm-cov
chmod +x bin/llvm-cov
# shellcheck disable=SC2086 # Several words.
run 1 $without_llvm report prof -f llvm-html -o html
expect_line "$err" 'llvm-cov is of LLVM 14'
if can_test "a report by LLVM 19" require llvm-cov-19; then
    run 0 env LLVM_COV=llvm-cov-19 gpuprof report prof -f llvm-html -o html -f text
    expect_silence
    expect_line "$out" 'shared\.h .* 4/6$'
    expect_line html/index.html 'Generated by llvm-cov'
fi

step "a name that suggests a format"
forge_device coverage "prof/$profile"
run 0 gpuprof report prof -o a.html
expect_message 'writing text to a.html; -f html'
expect_line a.html '^Total'

step "sources with any line ends and encoding show on the right lines"
for kind in crlf cr bom latin1 long; do
    python3 - $kind >$kind.c <<'END'
import sys
kind = sys.argv[1]
comment = {"latin1": b"caf\xe9 \x01", "long": b"x" * 100000}.get(kind, b"plain")
lines = [b"int main(int argc, char **argv) { /* " + comment + b" */", b"\tif (argc > 5)",
         b"\t\treturn argc < 9 && *argv[1] == '&';", b"\treturn 0;", b"}", b""]
end = {"crlf": b"\r\n", "cr": b"\r"}.get(kind, b"\n")
sys.stdout.buffer.write(b"\xef\xbb\xbf" * (kind == "bom") + end.join(lines))
END
    clang-22 -fprofile-instr-generate -fcoverage-mapping -Wl,--build-id $kind.c -o $kind
    LLVM_PROFILE_FILE=prof/$kind.profraw ./$kind
done
run 0 gpuprof report prof -f html -o html -f text -o a.txt --top 30
expect_silence
for kind in crlf cr bom latin1 long; do
    expect_line a.txt " $kind.c:4 +return 0;$"
    expect_line "html/coverage$PWD/$kind.c.html" '"L1" class="covered".*<code>int main'
    expect_line "html/coverage$PWD/$kind.c.html" '"L3" class="missed".*return argc &#60; 9 &#38;&#38;'
    run 0 iconv -f UTF-8 -t UTF-8 "html/coverage$PWD/$kind.c.html" -o /dev/null
done

step "bad usage"
while read -r arguments; do
    # shellcheck disable=SC2086 # Several words.
    run 2 gpuprof report $arguments
    expect_message "try 'gpuprof report --help'"
done <<'END'

. --format pdf
. --format html
. --format
. --fail-under 101
. --fail-under nan
. --fail-under-branches x
. --format llvm-html
. --remap nothing
. --top -1
. --bogus
. -x
. -f lcov -f json
. -o a -o b
. --divergence -f lcov
END
