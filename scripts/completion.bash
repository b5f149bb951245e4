# shellcheck shell=bash
# Bash completion for gpuprof, gpuprof-exec and gpuprof-cc.

# A line for each option: COMMAND|-x|--NAME|VALUE|CHOICES.
_gpuprof_table='
@COMPLETION@
'

_gpuprof_words() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$word")
}

# _gpuprof_options COMMAND
_gpuprof_options() {
    _gpuprof_words "$(awk -F'|' -v command="$1" '$1 == command { print $3 }' <<<"$_gpuprof_table")"
}

# _gpuprof_choices COMMAND OPTION: prints the option's choices, and fails if it takes no value.
_gpuprof_choices() {
    awk -F'|' -v command="$1" -v option="$2" '
        $1 == command && ($2 == option || $3 == option) && $4 != "" { print $5; found = 1 }
        END { exit !found }' <<<"$_gpuprof_table"
}

# Sets `word`, and `previous` to the option before it. Bash makes a word of "=".
_gpuprof_start() {
    COMPREPLY=()
    word=${COMP_WORDS[COMP_CWORD]}
    previous=${COMP_WORDS[COMP_CWORD - 1]}
    if [[ $word == = ]]; then
        word=''
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
}

# The words from position $1 on are another command.
_gpuprof_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
}

_gpuprof() {
    local word previous choices
    _gpuprof_start
    if ((COMP_CWORD == 1)); then
        _gpuprof_words "$(sed -n 's/^gpuprof \([a-z]*\)|.*/\1/p' <<<"$_gpuprof_table" | uniq)" --help --version
    elif choices=$(_gpuprof_choices "gpuprof ${COMP_WORDS[1]}" "$previous"); then
        _gpuprof_words "$choices"
    elif [[ $word == -* ]]; then
        _gpuprof_options "gpuprof ${COMP_WORDS[1]}"
    fi
}

_gpuprof_exec() {
    local word previous at
    _gpuprof_start
    for ((at = 1; at < COMP_CWORD; at++)); do
        if [[ ${COMP_WORDS[at]} == -- ]]; then
            _gpuprof_command $((at + 1))
            return
        elif [[ ${COMP_WORDS[at]} != -* ]]; then
            break
        elif _gpuprof_choices gpuprof-exec "${COMP_WORDS[at]}" >/dev/null; then
            [[ ${COMP_WORDS[++at]} != = ]] || ((++at))
        fi
    done
    if ((at == COMP_CWORD)) && [[ $word == -* ]]; then
        _gpuprof_options gpuprof-exec
    elif ((at <= COMP_CWORD)); then
        _gpuprof_command "$at"
    fi
}

_gpuprof_cc() {
    local word previous
    _gpuprof_start
    _gpuprof_command 1
}

complete -o default -F _gpuprof gpuprof
complete -o default -F _gpuprof_exec gpuprof-exec
complete -o default -F _gpuprof_cc gpuprof-cc
