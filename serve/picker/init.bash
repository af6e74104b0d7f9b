# Fieldvault's key and completion. In ~/.bashrc: eval "$(vault shell-init bash)"

_fieldvault() {
  @PROGRAM@ "$@"
}

fieldvault-pick() {
  if ((BASH_VERSINFO[0] < 4)); then
    echo "The picker's key needs bash 4 or later. Run \`vault pick\` instead." >&2
    return
  fi
  local reply
  reply=$(_fieldvault pick --shell bash -- "$READLINE_LINE" </dev/tty)
  case $? in
    0) READLINE_LINE=$reply READLINE_POINT=${#reply} ;;
    130) ;;
    *) printf '%s\n' "$reply" >&2 ;;
  esac
}

_fieldvault_complete() {
  local offer
  COMPREPLY=()
  while IFS=$'\t' read -r offer _; do
    # Bash inserts an offer as it is, and a tag may hold anything.
    printf -v offer %q "$offer"
    COMPREPLY+=("$offer")
  done < <(_fieldvault shell-init bash --complete="${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}

if [[ $- == *i* ]]; then
  # Otherwise bash writes its history only at exit, and a search would miss all of this session.
  if @SAVES@ && [[ ${PROMPT_COMMAND[*]-} != *'history -a'* ]]; then
    PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}'[[ -z ${HISTFILE-} ]] || history -a'
  fi
  export @LOADED@=@KEY@
  bind -m emacs -x '"@SEQUENCE@": fieldvault-pick'
  bind -m vi-insert -x '"@SEQUENCE@": fieldvault-pick'
  bind -m vi-command -x '"@SEQUENCE@": fieldvault-pick'
  complete -o default -F _fieldvault_complete @NAMES@
fi
