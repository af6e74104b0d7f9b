# Fieldvault's key and completion. In ~/.config/fish/config.fish: vault shell-init fish | source

function _fieldvault
    @PROGRAM@ $argv
end

function fieldvault-pick
    set -l lines (_fieldvault pick --shell fish -- (commandline) </dev/tty)
    switch $status
        case 0
            commandline --replace -- (string join -- \n $lines | string collect)
        case 130
        case '*'
            printf '\n%s\n' "$lines" >&2
            # Fish redraws upwards, by the height of the prompt.
            string repeat --no-newline --count (math (count (fish_prompt)) - 1) \n
    end
    commandline --function repaint
end

function _fieldvault_complete
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l offers (_fieldvault shell-init fish --complete="$line" 2>/dev/null)
    set -l token (commandline --current-token --cut-at-cursor)
    if set -q offers[1]
        set -l option (string match --regex -- '^--[^=]+=' "$token")
        printf '%s\n' "$option"$offers
    else
        __fish_complete_path "$token"
    end
end

if status is-interactive
    set -gx @LOADED@ @KEY@
    bind @SEQUENCE@ fieldvault-pick
    bind --mode insert @SEQUENCE@ fieldvault-pick
    for name in @NAMES@
        complete --command $name --erase
        complete --command $name --no-files --arguments '(_fieldvault_complete)'
    end
end
