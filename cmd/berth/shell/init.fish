# berth's wrapper. Load it with: berth shell-init fish | source

function __berth_path
    command -s berth; or command -s @BERTH@
end

function __berth_load
    set -l berth (__berth_path); and $berth completion fish | source; and __berth_complete
end
complete -c berth -e
complete -c berth -f -k -a '(__berth_load)'

# The first argument is the agent's name or path.
function __berth_agent
    set -l berth (__berth_path)
    if not contains -- "$BERTH_DISABLE" '' 0; or test -z "$berth"
        command $argv
    else
        set -lx BERTH_WRAPPER 0
        set -lx BERTH_COMMAND $argv[1]
        set argv[1] (string replace -r '.*/' '' -- $argv[1])
        $berth $argv
    end
end

# An alias is a function that runs the agent itself, so it is pointed at berth.
# This runs before each prompt too, for what comes later in the start-up file.
function __berth_aliases --on-event fish_prompt
    for name in @AGENTS@
        functions -q $name; or continue
        string match -q 'alias *' -- (functions --details --verbose $name)[5]; or continue
        set -l agent "(?:command +)?($name|(?:\"[^\"]*|'[^']*|(?:[^ =]|\\\\ )*)/"$name"[\"']?) "
        set -l code (functions $name | string replace -r "^(\s+(?:\w+=\S* +)*)$agent" '$1__berth_agent $2 ')
        and printf '%s\n' $code | source
    end
    return 0
end
__berth_aliases

# For each agent:
if not functions -q @AGENT@
    function @AGENT@ --description 'Run @AGENT@ through berth'
        __berth_agent @AGENT@ $argv
    end
else if status is-interactive; and not functions @AGENT@ | string match -qr '^[^#]*berth'
    echo 'berth: your own function @AGENT@ stays as it is; to use berth, call "berth @AGENT@" in it' >&2
end
