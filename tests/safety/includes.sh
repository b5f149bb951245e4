#!/bin/sh
# The structure of src/: includes run one way, and each header declares its own file's functions.
# shellcheck source=tests/lib/test.sh
. "${0%/*}/../lib/test.sh"
require tsort

# A line for each include: the file, and the header.
(cd "$top/src" && grep -rE '^#include "[^"]*/' --include='*.[chS]' .) |
    sed 's|^\./\(.*\):#include "\(.*\)"|\1 \2|' | grep -v ' src/cli/option_tables.h$' >"$scratch/includes"
[ "$(wc -l <"$scratch/includes")" -gt 100 ] || fail "the includes were not found"

step "each folder includes only those below it"
# Each folder, and the others that it may include.
formats='base devlib covmap profile image'
cat >allowed <<END
base
covmap base
profile base devlib covmap
image base devlib covmap profile
ptx/parse base
ptx/count base devlib ptx/parse
ptx/lines base covmap profile image ptx/parse ptx/count
ptx base devlib profile image ptx/parse ptx/count ptx/lines
sass base devlib profile image ptx/lines
core $formats
cuda/instrument $formats core cuda ptx ptx/parse
cuda/sass $formats core cuda cuda/instrument ptx/parse sass
cuda $formats core cuda/instrument cuda/sass
hsa $formats core
omphost $formats core
preload base core cuda cuda/instrument hsa omphost
report $formats report/format report/input report/model
report/format $formats report report/input report/model
report/input $formats ptx sass report report/format report/model
report/model $formats report
cc/shared base devlib image profile ptx
cc/source base ptx ptx/parse
cc/nvcc base devlib ptx cc/shared cc/source
cc/clang/link $formats ptx cc/clang cc/shared
cc/clang $formats ptx ptx/parse cc/clang/link cc/shared
cc base cc/clang cc/clang/link cc/nvcc cc/shared
supervise $formats
cli $formats sass report report/format report/input supervise
END
awk 'NR == FNR { for (i = 1; i <= NF; i++) may[$1, $i]; next }
    { line = $0; sub("/[^/]*$", "", $1); sub("/[^/]*$", "", $2) }
    !(($1, $2) in may) { print line; wrong = 1 }
    END { exit wrong }' allowed "$scratch/includes" || fail "these includes run the wrong way"

step "no files include one another, counting a source and its header as one"
sed 's/\.[chS]\>//g' "$scratch/includes" >edges
run 0 tsort edges
expect_silence

step "the library never ends the program for want of memory"
expect_equal "$(grep ' base/oom.h$' "$scratch/includes" | grep -vE '^(cc|cli|report|supervise)/')" ''

step "a header declares only what its own source defines"
(cd "$top/src" && grep -rE '^[a-zA-Z_][^(=]*[ *][a-z_0-9]+\(' --include='*.h' .) |
    grep -vE ':(extern|static|typedef) ' | sed -E 's/\.h:[^(]*[ *]([a-z_0-9]+)\(.*/ \1/' >declared
[ "$(wc -l <declared)" -gt 200 ] || fail "the declarations were not found"
while read -r file function; do
    grep -qsE "^([a-zA-Z_].*[ *])?$function\(" "$top/src/$file.c" || fail "$file.c does not define $function"
done <declared
