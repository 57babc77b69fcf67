package launchspec

import (
	"cmp"
	"slices"
	"strings"
)

var (
	geminiShortFlags = map[byte]string{
		'd': "--debug", 'm': "--model", 'p': "--prompt", 'i': "--prompt-interactive", 'w': "--worktree", 's': "--sandbox", 'y': "--yolo",
		'e': "--extensions", 'l': "--list-extensions", 'r': "--resume", 'o': "--output-format", 'v': "--version", 'h': "--help",
	}
	// geminiSwitches take no value. Any other flag takes the next word, unless that is a flag.
	geminiSwitches = []string{
		"--debug", "--skip-trust", "--sandbox", "--yolo", "--screen-reader", "--raw-output", "--accept-raw-output-risk",
		"--acp", "--experimental-acp", "--list-extensions", "--list-models", "--list-sessions", "--version", "--help",
	}
	geminiOneShots = []string{
		"--prompt", "--acp", "--experimental-acp", "--list-extensions", "--list-models", "--list-sessions", "--delete-session", "--version", "--help",
	}
	geminiSubcommands = []string{"mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma", "models"}
	geminiChoosers    = []string{"--resume", "--session-id", "--session-file"}
	// geminiPrompts has the two ways to give a first prompt.
	geminiPrompts = []string{"", "--prompt-interactive"}
)

// A geminiArg is a flag with its value, a positional word, or "--".
type geminiArg struct {
	// flag is the long name, and is empty for a positional word.
	flag, value string
	typed       []string
}

type geminiArgs []geminiArg

// parseGeminiArgs rejects nothing: what is wrong with the words is for Gemini to say.
func parseGeminiArgs(words []string) (args geminiArgs) {
	literal := false
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if literal || !isFlag(word) {
			args = append(args, geminiArg{value: word, typed: []string{word}})
			continue
		}
		name, value, joined := strings.Cut(word, "=")
		if long := geminiShortFlags[word[1]]; len(name) == 2 {
			name = cmp.Or(long, name)
		} else if slices.Contains(geminiSwitches, long) { // Several in one word, as in -dy.
			words = append([]string{word[:2], "-" + word[2:]}, words...)
			continue
		}
		arg := geminiArg{name, value, []string{word}}
		if literal = word == endOfFlags; !literal && !joined && len(words) > 0 && geminiTakes(name, words[0]) {
			arg.value, arg.typed, words = words[0], []string{word, words[0]}, words[1:]
		}
		args = append(args, arg)
	}
	return args
}

func geminiTakes(flag, word string) bool {
	if slices.Contains(geminiSwitches, flag) {
		return word == "true" || word == "false"
	}
	return !isFlag(word) && !strings.HasPrefix(flag, "--no-")
}

func (args geminiArgs) invocation() (in Invocation) {
	var prompt []string
	for i, arg := range args {
		if slices.Contains([]string{"--sandbox", "--policy", "--admin-policy"}, arg.flag) && arg.value != "false" {
			in.Restriction = arg.flag
		}
		switch arg.flag {
		case endOfFlags, "--session-file":
		case "":
			if len(prompt) == 0 && !args[:i].has(endOfFlags) {
				in.OneShot = in.OneShot || slices.Contains(geminiSubcommands, arg.value)
				in.BareWord = i == 0 && arg.value != "" && strings.Trim(arg.value, "abcdefghijklmnopqrstuvwxyz-") == ""
			}
			prompt = append(prompt, arg.value)
		case "--prompt-interactive":
			in.Prompt = arg.value
		case "--resume":
			if in.Continue = arg.value == "" || arg.value == "latest"; !in.Continue {
				in.Resume = arg.value
			}
		case "--session-id":
			in.NewID = arg.value
		default:
			in.HasOptions = true
		}
		in.OneShot = in.OneShot || slices.Contains(geminiOneShots, arg.flag)
		in.Chooses = in.Chooses || slices.Contains(geminiChoosers, arg.flag)
	}
	in.Prompt = cmp.Or(strings.Join(prompt, " "), in.Prompt)
	return in
}

// forRelaunch keeps the options, and drops what belongs to the first launch.
func (args geminiArgs) forRelaunch() geminiArgs {
	return args.without(slices.Concat(geminiPrompts, geminiChoosers, []string{endOfFlags, "--worktree"})...)
}

func (args geminiArgs) has(flag string) bool {
	return slices.ContainsFunc(args, func(arg geminiArg) bool { return arg.flag == flag })
}

func (args geminiArgs) without(flags ...string) geminiArgs {
	return slices.DeleteFunc(slices.Clone(args), func(arg geminiArg) bool { return slices.Contains(flags, arg.flag) })
}

func (args geminiArgs) words() (words []string) {
	for _, arg := range args {
		words = append(words, arg.typed...)
	}
	return words
}
