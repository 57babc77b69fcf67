package launchspec

import (
	"slices"
	"strings"
)

func parseClaudeArgs(words []string) (args argList) {
	literal := false
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		switch {
		case literal || !isFlag(word):
			args = append(args, arg{value: word, typed: []string{word}})
			continue
		case word == endOfFlags:
			literal = true
			args = append(args, arg{flag: endOfFlags, typed: []string{word}})
			continue
		}
		a := arg{flag: claudeShortFlags[word[1]], typed: []string{word}}
		if strings.HasPrefix(word, "--") {
			flag, value, joined := strings.Cut(word, "=")
			a.flag = flag
			if joined {
				a.values = []string{value}
			}
		} else if a.flag == "" {
			a.flag = word
		} else if rest := word[2:]; rest != "" && claudeArity(a.flag) == takesNone {
			a.typed = []string{word[:2]}
			args = append(args, a)
			words = append([]string{"-" + rest}, words...)
			continue
		} else if rest != "" {
			a.values = []string{rest}
		}
		if a.values == nil {
			n := claudeArity(a.flag).count(words)
			a.values, words = words[:n:n], words[n:]
			a.typed = append(a.typed, a.values...)
		}
		if len(a.values) > 0 {
			a.value = a.values[0]
		}
		args = append(args, a)
	}
	return args
}

// count returns how many of the words that follow a flag are its values.
func (a arity) count(words []string) int {
	switch {
	case a == takesNone || len(words) == 0:
		return 0
	case a == takesOne:
		return 1
	case a == takesList:
		if next := slices.IndexFunc(words[1:], isFlag); next >= 0 {
			return 1 + next
		}
		return len(words)
	case isFlag(words[0]):
		return 0
	case a == takesUnknown && strings.ContainsAny(words[0], " \n"):
		// After a flag from a newer CLI, a sentence is most likely the prompt.
		return 0
	default:
		return 1
	}
}

func isInlineJSON(value string) bool {
	return strings.HasPrefix(strings.TrimLeft(value, " \t\r\n\uFEFF"), "{")
}

func (a arg) configs() []string {
	if slices.Contains(claudeConfigFlags, a.flag) {
		return a.values
	}
	return nil
}

func (args argList) claudeInvocation() (in Invocation) {
	for i, a := range args {
		if slices.Contains(claudeRestrictions, a.flag) {
			in.Restriction = a.flag
		}
		switch a.flag {
		case endOfFlags:
		case "":
			if word := a.value; in.Prompt == "" && word != "" {
				in.Prompt = word
				in.OneShot = in.OneShot || !args[:i].has(endOfFlags) && slices.Contains(claudeSubcommands, word)
				in.BareWord = i == 0 && isBareWord(word)
			}
		case "--continue":
			in.Continue = true
		case "--resume":
			in.Resume = a.value
		case "--session-id":
			in.NewID = a.value
		case "--fork-session":
			in.Fork = true
		default:
			in.HasOptions = true
		}
		in.OneShot = in.OneShot || slices.Contains(claudeOneShots, a.flag)
		in.Chooses = in.Chooses || slices.Contains(claudeConversationArgs, a.flag)
		in.InlineJSON = in.InlineJSON || slices.ContainsFunc(a.configs(), isInlineJSON)
	}
	return in
}

// claudeRelaunch keeps the options, and drops what belongs to the first launch.
func (args argList) claudeRelaunch() argList {
	return args.without(slices.Concat([]string{"", endOfFlags}, claudeConversationArgs, claudeFirstOnly)...)
}

// withoutMode drops what sets the permission mode. A person who could bypass
// permissions can still switch to that mode.
func (args argList) withoutMode() (out argList) {
	for _, a := range args {
		switch a.flag {
		case "--permission-mode":
		case "--dangerously-skip-permissions":
			const allow = "--allow-dangerously-skip-permissions"
			out = append(out, arg{flag: allow, typed: []string{allow}})
		default:
			out = append(out, a)
		}
	}
	return out
}

// mapConfigs replaces or drops each value of the claudeConfigFlags. An
// argument that does not change stays as it was typed.
func (args argList) mapConfigs(change func(flag, value string) (string, bool)) (out argList) {
	for _, a := range args {
		var values []string
		for _, value := range a.configs() {
			if value, keep := change(a.flag, value); keep {
				values = append(values, value)
			}
		}
		if slices.Equal(values, a.configs()) {
			out = append(out, a)
			continue
		}
		for _, value := range values {
			out = append(out, arg{a.flag, value, []string{value}, []string{a.flag + "=" + value}})
		}
	}
	return out
}

// NamesSettingSources reports whether the arguments say which settings Claude is to load.
func (s ClaudeLaunchSpec) NamesSettingSources() bool {
	return parseClaudeArgs(s.AllArgs()).has("--setting-sources")
}

func mapClaudePaths(words []string, change func(string) string) []string {
	args := parseClaudeArgs(words)
	for i, a := range args {
		if a.flag != "--add-dir" && a.flag != "--debug-file" && len(a.configs()) == 0 {
			continue
		}
		args[i].typed = nil
		for _, value := range a.values {
			args[i].typed = append(args[i].typed, a.flag+"="+change(value))
		}
	}
	return args.words()
}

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
	takesNone: `--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --background --bare
		--bg --brief --chrome --continue --dangerously-skip-permissions --desktop --disable-slash-commands
		--exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text --help --ide
		--include-hook-events --include-partial-messages --init --init-only --maintenance --no-chrome
		--no-session-persistence --print --replay-user-messages --restricted --safe-mode --strict-mcp-config
		--tmux --verbose --version`,
	takesOne: `--advisor --agent --agents --append-subagent-system-prompt --append-subagent-system-prompt-file
		--append-system-prompt --append-system-prompt-file --autocompact --client-data-url --debug-file --effort
		--environment --fallback-model --fast-mode --input-format --json-schema --managed-settings --max-budget-usd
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

var claudeShortFlags = map[byte]string{
	'c': "--continue", 'd': "--debug", 'h': "--help", 'n': "--name", 'p': "--print",
	'r': "--resume", 'v': "--version", 'V': "--version", 'w': "--worktree",
}

var (
	claudeSubcommands = []string{
		"accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill",
		"logs", "mcp", "plugin", "plugins", "project", "purge", "respawn", "rm", "setup-token", "stop", "ultrareview",
		"update", "upgrade",
	}
	// claudeOneShots make Claude exit, or move the conversation out of the pane.
	claudeOneShots = []string{
		"--print", "--help", "--version", "--init-only", "--bg", "--background", "--desktop", "--tmux",
		"--cloud", "--remote", "--environment",
	}
	claudeConversationArgs = []string{"--continue", "--resume", "--session-id", "--from-pr", "--teleport"}
	// claudeRestrictions can narrow what Claude may do. Settings can with rules, hooks or a sandbox.
	claudeRestrictions = []string{
		"--disallowedTools", "--disallowed-tools", "--tools", claudeManagedSettings,
		"--settings", "--setting-sources", "--strict-mcp-config",
	}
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
