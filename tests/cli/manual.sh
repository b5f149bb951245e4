#!/bin/sh
# --help, --version, the manual pages, the reference and bash completion agree with one another.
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
    run 0 env MANWIDTH=200 man --warnings -l "$top/docs/man/$program.1"
    expect_silence
    cp "$out" $program.txt
done
run 2 gpuprof
run 2 gpuprof frobnicate
expect_message "unknown command 'frobnicate'"
run 1 sh -c 'gpuprof --help >/dev/full'

for command in gpuprof-exec 'gpuprof report' 'gpuprof merge' 'gpuprof inspect' 'gpuprof doctor'; do
    # shellcheck disable=SC2086 # Several words.
    run 0 $command --help
    # shellcheck disable=SC2086
    completions=" $(complete_words $command --) "
    grep -oE -- '--[a-z][a-z-]+' "$out" | sort -u | while read -r option; do
        expect_line "${command% *}.txt" "$option"
        expect_line "$top/docs/reference.md" "$option"
        [ "$command $option" = 'gpuprof merge --instrument' ] ||
            case $completions in *" $option "*) ;; *) fail "$command $option is not completed" ;; esac
    done
done

step "completion"
expect_equal "$(complete_words gpuprof re)" report
expect_equal "$(complete_words gpuprof report --format = h)" html
expect_equal "$(complete_words gpuprof merge --kind p)" pgo
expect_equal "$(complete_words gpuprof-exec -o prof --str)" --strict
expect_equal "$(complete_words gpuprof-exec --interval = 5 -q profdum)" profdump
expect_equal "$(complete_words gpuprof-exec ls --str)" ''
expect_equal "$(complete_words gpuprof-cc profdum)" profdump
