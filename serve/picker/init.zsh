# Fieldvault's key and completion. In ~/.zshrc, after compinit: eval "$(vault shell-init zsh)"

_fieldvault() {
  @PROGRAM@ "$@"
}

fieldvault-pick() {
  emulate -L zsh
  local reply
  reply=$(_fieldvault pick --shell zsh -- "$BUFFER" </dev/tty)
  case $? in
    0) BUFFER=$reply; CURSOR=$#BUFFER; zle reset-prompt ;;
    130) zle reset-prompt ;;
    *) zle reset-prompt; zle -M -- "$reply" ;;
  esac
}

_fieldvault_complete() {
  local offer
  local -a offers
  for offer in ${(f)"$(_fieldvault shell-init zsh \
      --complete="${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"}; do
    offer=${${offer//\\/\\\\}//:/\\:}
    offers+=("${${offer%$'\t'}/$'\t'/:}")
  done
  compset -P 1 '--*='
  _describe vault offers || _files
}

if [[ -o interactive ]]; then
  # Otherwise zsh writes its history only at exit, and a search would miss all of this session.
  if @SAVES@ && [[ ! -o share_history && ! -o inc_append_history ]]; then
    setopt inc_append_history_time
  fi
  export @LOADED@=@KEY@
  zle -N fieldvault-pick
  bindkey -M emacs '@SEQUENCE@' fieldvault-pick
  bindkey -M viins '@SEQUENCE@' fieldvault-pick
  bindkey -M vicmd '@SEQUENCE@' fieldvault-pick
  if (( $+functions[compdef] )); then
    compdef _fieldvault_complete @NAMES@
  fi
fi
