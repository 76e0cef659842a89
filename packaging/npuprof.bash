# shellcheck shell=bash
# Bash completion. The program itself knows its commands, their flags and the flags' values.
_npuprof() {
    local reply
    mapfile -t reply < <("${1/#\~\//$HOME/}" complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    COMPREPLY=("${reply[@]:1}")
    case ${reply[0]-} in
    files) compopt -o default 2>/dev/null || true ;;
    folders) compopt -o dirnames 2>/dev/null || true ;;
    esac
}
complete -F _npuprof npuprof
