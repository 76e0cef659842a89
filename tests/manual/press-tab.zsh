# Usage: zsh -f press-tab.zsh LINE...
# Types each line and a tab into an interactive zsh that has npuprof's installed completion, and
# prints the line as completion left it.
zmodload zsh/zpty
zpty shell TERM=dumb zsh -fi

# Ctrl-T shows the line between brackets, and clears it.
zpty -w shell '
fpath=($PREFIX/share/zsh/site-functions $fpath)
autoload -U compinit && compinit -uD
unsetopt auto_list
show-line() { print -r -- "<""<$BUFFER>"">"; BUFFER= }
zle -N show-line && bindkey -e "^T" show-line
print REA""DY'
zpty -r shell reply '*READY*' || exit

for line; do
    zpty -wn shell "$line"$'\t\C-t'
    zpty -r shell reply '*>>*' || exit
    print -r -- "${${reply##*<<}%%>>*}"
done
zpty -d shell
