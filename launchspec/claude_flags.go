package launchspec

import (
	"slices"
	"strings"
)

// An arity says how many values a flag takes.
type arity int

const (
	takesNone arity = iota
	takesOne
	takesOptional
	takesList
	takesUnknown
)

// Claude Code's flags, hidden ones included, by what they take.
var claudeFlags = [...]string{
	takesNone: `--allow-dangerously-skip-permissions --ax-screen-reader --background --bare --bg --brief --chrome
		--continue --dangerously-skip-permissions --desktop --disable-slash-commands
		--exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text --help --ide
		--include-hook-events --include-partial-messages --init --init-only --maintenance --no-chrome
		--no-session-persistence --print --replay-user-messages --restricted --safe-mode --strict-mcp-config
		--tmux --verbose --version`,
	takesOne: `--advisor --agent --agents --append-subagent-system-prompt --append-subagent-system-prompt-file
		--append-system-prompt --append-system-prompt-file --autocompact --debug-file --effort --environment
		--fallback-model --fast-mode --input-format --json-schema --managed-settings --max-budget-usd
		--max-thinking-tokens --max-turns --model --name --output-format --permission-mode
		--permission-prompt-tool --permission-prompts --plan-mode-instructions --plugin-dir --plugin-url --prefill
		--remote-control-session-name-prefix --resume-session-at --rewind-files --session-id --setting-sources
		--settings --system-prompt --system-prompt-file --system-prompt-snapshot --teammate-mode --thinking
		--thinking-display`,
	takesOptional: `--cloud --debug --from-pr --prompt-suggestions --rc --remote --remote-control --resume
		--teleport --worktree`,
	takesList: `--add-dir --allowed-tools --allowedTools --betas --channels
		--dangerously-load-development-channels --disallowed-tools --disallowedTools --file --mcp-config --tools`,
}

func claudeArity(flag string) arity {
	for takes, flags := range claudeFlags {
		if slices.Contains(strings.Fields(flags), flag) {
			return arity(takes)
		}
	}
	return takesUnknown
}

// claudeLongFlag returns the long name of a one-letter flag, or "".
func claudeLongFlag(letter byte) string {
	return map[byte]string{
		'c': "--continue", 'd': "--debug", 'h': "--help", 'n': "--name", 'p': "--print",
		'r': "--resume", 'v': "--version", 'V': "--version", 'w': "--worktree",
	}[letter]
}

var (
	claudeSubcommands = []string{
		"agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill", "logs", "mcp",
		"plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop", "ultrareview", "update", "upgrade",
	}
	// claudeOneShots exit, or move the conversation somewhere that is no pane.
	claudeOneShots = []string{
		"--print", "--help", "--version", "--init-only", "--bg", "--background", "--desktop", "--tmux",
		"--cloud", "--remote", "--environment",
	}
	claudeChoosers = []string{"--continue", "--resume", "--session-id", "--from-pr", "--teleport"}
	// claudeFirstOnly would repeat their effect on a relaunch.
	claudeFirstOnly = []string{"--fork-session", "--resume-session-at", "--worktree", "--prefill", "--file", "--init"}
	// claudeConfigFlags name a file that a launch depends on. For the first four, the person
	// can give JSON in its place, which berth moves into one.
	claudeConfigFlags = []string{
		"--settings", "--mcp-config", "--agents", claudeManagedSettings,
		"--system-prompt-file", "--append-system-prompt-file", "--plugin-dir",
	}
)

const claudeManagedSettings = "--managed-settings"
