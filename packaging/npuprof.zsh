#compdef npuprof
# Zsh completion. The program itself knows its commands, their flags and the flags' values.
local -a answer
answer=("${(@f)$(${(Q)~words[1]} complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
compset -P 1 '--*='
case $answer[1] in
files) _files ;;
folders) _files -/ ;;
*) compadd -- "${(@)answer[2,-1]}" ;;
esac
