#!/bin/sh
# --help, --version, the manual pages, the reference and bash completion all follow src/cli/options.txt.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require man bash

# complete_words WORD...: the completions of the last word, on one line.
complete_words() {
    bash -c '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); "_${1/-/_}" "$1"; echo "${COMPREPLY[*]}"' \
        "$build/share/bash-completion/completions/$1" "$@"
}

step "--version, --help and the manual pages"
for program in gpuprof gpuprof-exec gpuprof-cc; do
    run 0 $program --version
    expect_line "$out" "^$program [0-9]+\.[0-9]+"
    run 0 $program --help
    expect_line "$out" "^[Uu]sage: $program "
    run 0 env MANWIDTH=200 man --warnings -l "$build/share/man/man1/$program.1"
    expect_silence
    cp "$out" $program.txt
done
run 2 gpuprof
run 2 gpuprof frobnicate
expect_message "unknown command 'frobnicate'"
run 1 sh -c 'gpuprof --help >/dev/full'

# The descriptions are read here without the generator, so that it is checked too.
awk '$1 == "command" { command = substr($0, 9) } $1 == "option" { print command "|" substr($0, 8) }' \
    "$top/src/cli/options.txt" >options
[ "$(wc -l <options)" -gt 30 ] || fail "the options were not found"
while IFS='|' read -r command spelling; do
    option=--${spelling#*--}
    # shellcheck disable=SC2086 # Several words.
    {
        run 0 $command --help
        expect_line "$out" " $spelling  "
        expect_line "${command% *}.txt" "^ +$spelling( |\$)"
        case " $(complete_words $command --) " in
        *" ${option% *} "*) ;;
        *) fail "$command $option is not completed" ;;
        esac
        $command $option --help >"$out" 2>"$err" || true
        expect_no_line "$err" 'unknown option'
    }
done <options

step "gpuprof-exec takes no option that is not described"
grep -E '^    -[-a-z].*\)' "$top/scripts/gpuprof-exec" | sed 's/).*//' | grep -oE -- '--[a-z-]+' | sort -u >taken
sed -n 's/^gpuprof-exec|[^-]*\(-., \)*\(--[a-z-]*\).*/\2/p' ../1/options | sort >described
expect_same taken described

step "the reference is up to date (if not: make reference)"
awk -f "$top/scripts/options.awk" "$top/src/cli/options.txt" "$top/docs/reference.md" >reference.md
expect_same "$top/docs/reference.md" reference.md
# shellcheck disable=SC2016 # The backquotes are Markdown's.
expect_line reference.md '^\| `--fail-under PERCENT` \| Write'

step "completion"
expect_equal "$(complete_words gpuprof re)" report
expect_equal "$(complete_words gpuprof report --format = h)" html
expect_equal "$(complete_words gpuprof merge --kind p)" pgo
expect_equal "$(complete_words gpuprof-exec -o prof --str)" --strict
expect_equal "$(complete_words gpuprof-exec --interval = 5 -q profdum)" profdump
expect_equal "$(complete_words gpuprof-exec ls --str)" ''
expect_equal "$(complete_words gpuprof-cc profdum)" profdump
