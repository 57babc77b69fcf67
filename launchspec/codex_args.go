package launchspec

import (
	"cmp"
	"slices"
	"strings"
)

const codexConfig = "--config"

var (
	codexShortFlags = map[byte]string{
		'c': codexConfig, 'i': "--image", 'm': "--model", 'p': "--profile", 's': "--sandbox", 'C': "--cd",
		'a': "--ask-for-approval", 'h': "--help", 'V': "--version",
	}
	codexValueFlags = []string{
		codexConfig, "--enable", "--disable", "--remote", "--remote-auth-token-env", "--env", "--image", "--model",
		"--local-provider", "--profile", "--sandbox", "--cd", "--add-dir", "--ask-for-approval",
	}
	// codexOneShots print and exit, or run the conversation on another machine.
	codexOneShots = []string{"--help", "--version", "--remote", "--cloud"}
	// codexFirstOnly belong to the first prompt, or to the choice of a conversation.
	codexFirstOnly = []string{
		"", endOfFlags, "--image", "--last", "--all", "--include-non-interactive", "--worktree",
	}
	codexSubcommands = []string{
		"agents", "exec", "e", "review", "login", "logout", "mcp", "mcp-server", "plugin", "app", "app-server",
		"remote-control", "completion", "update", "doctor", "sandbox", "debug", "execpolicy", "apply", "a", "cloud",
		"queue", "archive", "delete", "migrate-rollouts", "migrate-nfs-db", "unarchive", "exec-server", "features",
		"help",
	}
)

func codexConfigArg(setting string) arg {
	return arg{flag: codexConfig, value: setting, typed: []string{codexConfig + "=" + setting}}
}

func parseCodexArgs(words []string) (args argList) {
	for literal := false; len(words) > 0; {
		word, taken := words[0], 1
		a, joined := arg{value: word}, false
		switch {
		case literal || !isFlag(word):
		case strings.HasPrefix(word, "--"):
			a.flag, a.value, joined = strings.Cut(word, "=")
			literal = word == endOfFlags
		default:
			a.flag = cmp.Or(codexShortFlags[word[1]], word[:2])
			a.value, joined = strings.TrimPrefix(word[2:], "="), len(word) > 2
		}
		if !joined && len(words) > 1 && slices.Contains(codexValueFlags, a.flag) {
			a.value, taken = words[1], 2
			if a.flag == "--image" {
				taken = 1 + takesList.count(words[1:])
			}
		}
		a.typed, words = words[:taken:taken], words[taken:]
		args = append(args, a)
	}
	return args
}

// codexInvocation reads "codex [PROMPT]", and "codex resume|fork [ID|--last] [PROMPT]".
func (args argList) codexInvocation() (in Invocation) {
	var positional []string
	literal := false
	for i, a := range args {
		switch word := a.value; {
		case a.flag == endOfFlags:
			literal = true
		case a.flag == "--last":
			in.Continue = true
		case a.flag != "":
			in.HasOptions = true
			in.OneShot = in.OneShot || slices.Contains(codexOneShots, a.flag)
			in.InlineJSON = in.InlineJSON || a.setting().mayBeSecret()
		case literal || in.Chooses || len(positional) > 0:
			positional = append(positional, word)
		case word == "resume", word == "fork":
			in.Chooses, in.Fork = true, word == "fork"
		default:
			positional = append(positional, word)
			in.OneShot = in.OneShot || slices.Contains(codexSubcommands, word)
			in.BareWord = i == 0 && isBareWord(word)
		}
	}
	if in.Chooses && !in.Continue && len(positional) > 0 {
		in.Resume, positional = positional[0], positional[1:]
	}
	if len(positional) > 0 {
		in.Prompt = positional[0]
	}
	return in
}

// codexRelaunch keeps the options, and drops what belongs to the first launch.
func (args argList) codexRelaunch() argList { return args.without(codexFirstOnly...) }

// setting returns what a --config sets, and for any other argument nothing.
func (a arg) setting() codexSetting {
	key, value, _ := strings.Cut(a.value, "=")
	if a.flag != codexConfig {
		return codexSetting{}
	}
	return codexSetting{strings.TrimSpace(key), strings.TrimSpace(value)}
}

// setsSharedTable reports whether it sets the whole of a table that berth adds to.
func (a arg) setsSharedTable() bool {
	tables := []string{"hooks", "mcp_servers", "shell_environment_policy", "shell_environment_policy.set", "tui"}
	return slices.Contains(tables, a.setting().key)
}

// codexFolderFlags make Codex work in another folder than it was started in.
var codexFolderFlags = []string{"--cd", "--worktree"}

func codexFolderArg(words []string) (dir string) {
	for _, a := range parseCodexArgs(words) {
		if a.flag == "--cd" {
			dir = a.value
		}
	}
	return dir
}

func mapCodexPaths(words []string, change func(string) string) []string {
	return parseCodexArgs(words).mapValues(change, "--add-dir")
}
