package launchspec

import (
	"cmp"
	"slices"
	"strings"
)

var (
	geminiShortFlags = map[byte]string{
		'd': "--debug", 'm': "--model", 'p': "--prompt", 'i': "--prompt-interactive", 'w': "--worktree",
		's': "--sandbox", 'y': "--yolo", 'e': "--extensions", 'l': "--list-extensions", 'r': "--resume",
		'o': "--output-format", 'v': "--version", 'h': "--help",
	}
	// geminiSwitches take no value. Any other flag takes the next word, unless that is a flag.
	geminiSwitches = []string{
		"--debug", "--skip-trust", "--sandbox", "--yolo", "--screen-reader", "--raw-output",
		"--accept-raw-output-risk",
		"--acp", "--experimental-acp", "--list-extensions", "--list-models", "--list-sessions", "--version", "--help",
	}
	geminiOneShots = []string{
		"--prompt", "--acp", "--experimental-acp", "--list-extensions", "--list-models", "--list-sessions",
		"--delete-session", "--version", "--help",
	}
	geminiSubcommands = []string{
		"mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma", "models",
	}
	geminiConversationArgs = []string{"--resume", "--session-id", "--session-file"}
	// geminiPrompts has the two ways to give a first prompt.
	geminiPrompts = []string{"", "--prompt-interactive"}
)

func parseGeminiArgs(words []string) (args argList) {
	literal := false
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if literal || !isFlag(word) {
			args = append(args, arg{value: word, typed: []string{word}})
			continue
		}
		name, value, joined := strings.Cut(word, "=")
		if long := geminiShortFlags[word[1]]; len(name) == 2 {
			name = cmp.Or(long, name)
		} else if slices.Contains(geminiSwitches, long) { // Several in one word, as in -dy.
			words = append([]string{word[:2], "-" + word[2:]}, words...)
			continue
		}
		a := arg{flag: name, value: value, typed: []string{word}}
		literal = word == endOfFlags
		if !literal && !joined && len(words) > 0 && geminiTakes(name, words[0]) {
			a.value, a.typed, words = words[0], []string{word, words[0]}, words[1:]
		}
		args = append(args, a)
	}
	return args
}

func geminiTakes(flag, word string) bool {
	if slices.Contains(geminiSwitches, flag) {
		return word == "true" || word == "false"
	}
	return !isFlag(word) && !strings.HasPrefix(flag, "--no-")
}

func (args argList) geminiInvocation() (in Invocation) {
	var prompt []string
	for i, a := range args {
		if slices.Contains([]string{"--sandbox", "--policy", "--admin-policy"}, a.flag) && a.value != "false" {
			in.Restriction = a.flag
		}
		switch a.flag {
		case endOfFlags, "--session-file":
		case "":
			if len(prompt) == 0 && !args[:i].has(endOfFlags) {
				in.OneShot = in.OneShot || slices.Contains(geminiSubcommands, a.value)
				in.BareWord = i == 0 && isBareWord(a.value)
			}
			prompt = append(prompt, a.value)
		case "--prompt-interactive":
			in.Prompt = a.value
		case "--resume":
			in.Continue = a.value == "" || a.value == "latest"
			if !in.Continue {
				in.Resume = a.value
			}
		case "--session-id":
			in.NewID = a.value
		default:
			in.HasOptions = true
		}
		in.OneShot = in.OneShot || slices.Contains(geminiOneShots, a.flag)
		in.Chooses = in.Chooses || slices.Contains(geminiConversationArgs, a.flag)
	}
	in.Prompt = cmp.Or(strings.Join(prompt, " "), in.Prompt)
	return in
}

// geminiRelaunch keeps the options, and drops what belongs to the first launch.
func (args argList) geminiRelaunch() argList {
	return args.without(slices.Concat(geminiPrompts, geminiConversationArgs, []string{endOfFlags, "--worktree"})...)
}

func mapGeminiPaths(words []string, change func(string) string) []string {
	changeEach := func(list string) string {
		paths := strings.Split(list, ",")
		for i, path := range paths {
			paths[i] = change(strings.TrimSpace(path))
		}
		return strings.Join(paths, ",")
	}
	return parseGeminiArgs(words).mapValues(changeEach, "--include-directories", "--policy", "--admin-policy")
}
