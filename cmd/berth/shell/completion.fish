# berth's completions for fish. Neither the line nor a candidate is evaluated.

function __berth_complete
    set -l berth (command -s berth; or command -s @BERTH@); or return
    set -l words (commandline -opc)
    set -l current (commandline -ct | string unescape)
    set -l answer ($berth @REQUEST@ $words[2..-1] "$current" 2>/dev/null); or return
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l value (string replace -r -- '^--[^=]*=' '' "$current")
    switch $answer[-1]
        case :0
            set answer (__fish_complete_path "$value" '')
        case :16
            set answer (__fish_complete_directories "$value" '')
        case '*'
            set -e answer[-1]
            # fish would leave a leading tilde unquoted.
            set answer (string match -v -- '~*' $answer)
    end
    string join \n -- "$flag"$answer
end
complete -c berth -e
complete -c berth -f -k -a '(__berth_complete)'
