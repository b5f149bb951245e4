# shellcheck shell=bash
# Bash completion for gpuprof, gpuprof-exec and gpuprof-cc. Options come from --help.

_gpuprof_words() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$word")
}

_gpuprof_options() {
    _gpuprof_words "$("$@" --help 2>/dev/null | grep -oE '^ +(-., )?--[a-z-]+(, --[a-z-]+)?' |
        grep -oE -- '--[a-z-]+')"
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
    local word previous
    _gpuprof_start
    if ((COMP_CWORD == 1)); then
        _gpuprof_words "$("$1" --help | awk '/^  [a-z]/ { print $1 }')" --help --version
        return
    fi
    case $previous in
    -f | --format) _gpuprof_words text html lcov json ;;
    --kind) _gpuprof_words pgo coverage instrument ;;
    --triple) _gpuprof_words nvptx64-nvidia-cuda amdgcn-amd-amdhsa ;;
    *) [[ $word != -* ]] || _gpuprof_options "$1" "${COMP_WORDS[1]}" ;;
    esac
}

_gpuprof_exec() {
    local word previous at
    _gpuprof_start
    for ((at = 1; at < COMP_CWORD; at++)); do
        case ${COMP_WORDS[at]} in
        --) _gpuprof_command $((at + 1)) && return ;;
        -o | --output | --interval | --*kernels | --*libraries)
            [[ ${COMP_WORDS[++at]} != = ]] || ((++at))
            ;;
        -*) ;;
        *) break ;;
        esac
    done
    if ((at == COMP_CWORD)) && [[ $word == -* ]]; then
        _gpuprof_options "$1"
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
