package launchspec

import (
	"slices"
	"strings"
)

const codexConfig = "--config"

var (
	codexShortFlags = []string{
		"c--config", "i--image", "m--model", "p--profile", "s--sandbox", "C--cd", "a--ask-for-approval", "h--help", "V--version",
	}
	codexValueFlags = []string{
		codexConfig, "--enable", "--disable", "--remote", "--remote-auth-token-env", "--env", "--image", "--model",
		"--local-provider", "--profile", "--sandbox", "--cd", "--add-dir", "--ask-for-approval",
	}
	// codexOneShots print and exit, or run the conversation on another machine.
	codexOneShots = []string{"--help", "--version", "--remote", "--cloud"}
	// codexFirstOnly belong to the first prompt, or to the choice of a conversation.
	codexFirstOnly   = []string{"", endOfFlags, "--image", "--last", "--all", "--include-non-interactive", "--worktree"}
	codexSubcommands = []string{
		"agents", "exec", "e", "review", "login", "logout", "mcp", "mcp-server", "plugin", "app", "app-server", "remote-control",
		"completion", "update", "doctor", "sandbox", "debug", "execpolicy", "apply", "a", "cloud", "queue", "archive", "delete",
		"migrate-rollouts", "migrate-nfs-db", "unarchive", "exec-server", "features", "help",
	}
)

// A codexArg is a flag with its value, a positional word, or "--".
type codexArg struct {
	// flag is the long name, and is empty for a positional word.
	flag, value string
	typed       []string
}

type codexArgs []codexArg

func codexConfigArg(setting string) codexArg {
	return codexArg{codexConfig, setting, []string{codexConfig + "=" + setting}}
}

// parseCodexArgs rejects nothing: what is wrong with the words is for Codex to say.
func parseCodexArgs(words []string) (args codexArgs) {
	for literal := false; len(words) > 0; {
		word, taken := words[0], 1
		arg, joined := codexArg{value: word}, false
		switch {
		case literal || !isFlag(word):
		case strings.HasPrefix(word, "--"):
			arg.flag, arg.value, joined = strings.Cut(word, "=")
			literal = word == endOfFlags
		default:
			arg.flag, arg.value, joined = word[:2], strings.TrimPrefix(word[2:], "="), len(word) > 2
			if i := slices.IndexFunc(codexShortFlags, func(pair string) bool { return pair[0] == word[1] }); i >= 0 {
				arg.flag = codexShortFlags[i][1:]
			}
		}
		if !joined && len(words) > 1 && slices.Contains(codexValueFlags, arg.flag) {
			if arg.value, taken = words[1], 2; arg.flag == "--image" {
				taken = 1 + takesList.count(words[1:])
			}
		}
		arg.typed, words = words[:taken:taken], words[taken:]
		args = append(args, arg)
	}
	return args
}

func (args codexArgs) words() (words []string) {
	for _, arg := range args {
		words = append(words, arg.typed...)
	}
	return words
}

// invocation reads "codex [PROMPT]", and "codex resume|fork [ID|--last] [PROMPT]".
func (args codexArgs) invocation() (in Invocation) {
	var positional []string
	literal := false
	for i, arg := range args {
		switch word := arg.value; {
		case arg.flag == endOfFlags:
			literal = true
		case arg.flag == "--last":
			in.Continue = true
		case arg.flag != "":
			in.HasOptions = true
			in.OneShot = in.OneShot || slices.Contains(codexOneShots, arg.flag)
			in.InlineJSON = in.InlineJSON || arg.setting().mayBeSecret()
		case literal || in.Chooses || len(positional) > 0:
			positional = append(positional, word)
		case word == "resume", word == "fork":
			in.Chooses, in.Fork = true, word == "fork"
		default:
			positional = append(positional, word)
			in.OneShot = in.OneShot || slices.Contains(codexSubcommands, word)
			in.BareWord = i == 0 && word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-") == ""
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

// forRelaunch keeps the options, and drops what belongs to the first launch.
func (args codexArgs) forRelaunch() (kept codexArgs) {
	for _, arg := range args {
		if !slices.Contains(codexFirstOnly, arg.flag) {
			kept = append(kept, arg)
		}
	}
	return kept
}

// setting returns what a --config sets, and for any other argument nothing.
func (a codexArg) setting() codexSetting {
	key, value, _ := strings.Cut(a.value, "=")
	if a.flag != codexConfig {
		return codexSetting{}
	}
	return codexSetting{strings.TrimSpace(key), strings.TrimSpace(value)}
}

// setsSharedTable reports whether it sets the whole of a table that berth adds to.
func (a codexArg) setsSharedTable() bool {
	return slices.Contains([]string{"hooks", "mcp_servers", "shell_environment_policy", "shell_environment_policy.set", "tui"}, a.setting().key)
}
