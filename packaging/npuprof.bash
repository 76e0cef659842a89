# shellcheck shell=bash
# Bash completion. Commands and options come from --help, so they are always the program's own.
_npuprof() {
    local word=${COMP_WORDS[COMP_CWORD]} choices
    if [ "$COMP_CWORD" = 1 ]; then
        choices="$("$1" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p') --help --version"
    elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-., \)\?\(--[a-z0-9-]\+\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}
complete -o default -F _npuprof npuprof
