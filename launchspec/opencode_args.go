package launchspec

import (
	"slices"
	"strings"
)

var (
	openCodeShortFlags = map[string]string{"-h": "--help", "-v": "--version", "-m": "--model", "-c": "--continue", "-s": "--session"}
	openCodeValueFlags = []string{"--log-level", "--port", "--hostname", "--mdns-domain", "--cors", "--model", "--session", "--prompt", "--agent", "--replay-limit"}
	openCodeCommands   = []string{
		"acp", "agent", "attach", "auth", "completion", "console", "db", "debug", "export", "generate", "github", "import", "mcp",
		"models", "plug", "plugin", "pr", "providers", "run", "serve", "session", "stats", "uninstall", "upgrade", "web",
	}
	// openCodePaneless has the flags with which it prints and exits, or loads no plugin.
	openCodePaneless = []string{"--help", "--version", "--get-yargs-completions", "--pure", "--mini"}
)

// An openCodeArg is a flag with its value, or a positional word.
type openCodeArg struct {
	// flag is the long name, and is empty for a positional word.
	flag, value string
	typed       []string
}

type openCodeArgs []openCodeArg

// parseOpenCodeArgs groups words as OpenCode's own parser does, and rejects
// nothing. OpenCode has no use for what follows "--", so that is the prompt.
func parseOpenCodeArgs(words []string) (args openCodeArgs) {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		name, value, joined := strings.Cut(word, "=")
		switch {
		case word == endOfFlags:
			if prompt := strings.Join(words, " "); prompt != "" {
				args = append(args, openCodeArg{"--prompt", prompt, []string{"--prompt=" + prompt}})
			}
			return args
		case !isFlag(word):
			args = append(args, openCodeArg{"", word, []string{word}})
			continue
		case len(name) > 2 && name[:2] == "-c":
			words = append([]string{"-c", "-" + word[2:]}, words...)
			continue
		case openCodeShortFlags[name] != "":
			name = openCodeShortFlags[name]
		}
		arg := openCodeArg{name, value, []string{word}}
		if !joined && len(words) > 0 && !isFlag(words[0]) && (slices.Contains(openCodeValueFlags, name) || words[0] == "true" || words[0] == "false") {
			arg.value, arg.typed, words = words[0], append(arg.typed, words[0]), words[1:]
		}
		args = append(args, arg)
	}
	return args
}

func (args openCodeArgs) invocation() Invocation {
	asked := Invocation{
		OneShot:    slices.Contains(openCodeCommands, args.value("")) || slices.ContainsFunc(openCodePaneless, args.has),
		BareWord:   len(args) > 0 && args[0].flag == "" && strings.Trim(args[0].value, "abcdefghijklmnopqrstuvwxyz-") == "",
		Prompt:     args.value("--prompt"),
		HasOptions: len(args.forRelaunch()) > 0,
		Continue:   args.has("--continue"),
		Resume:     args.value("--session"),
		Fork:       args.has("--fork"),
	}
	asked.Chooses = asked.Continue || asked.Resume != ""
	return asked
}

func (args openCodeArgs) has(flag string) bool {
	return slices.ContainsFunc(args, func(arg openCodeArg) bool { return arg.flag == flag && arg.value != "false" })
}

func (args openCodeArgs) value(flag string) string {
	if i := slices.IndexFunc(args, func(arg openCodeArg) bool { return arg.flag == flag }); i >= 0 {
		return args[i].value
	}
	return ""
}

func (args openCodeArgs) without(flags ...string) openCodeArgs {
	return slices.DeleteFunc(slices.Clone(args), func(arg openCodeArg) bool { return slices.Contains(flags, arg.flag) })
}

func (args openCodeArgs) forRelaunch() openCodeArgs {
	return args.without("--prompt", "--continue", "--session", "--fork")
}

func (args openCodeArgs) words() (words []string) {
	for _, arg := range args {
		words = append(words, arg.typed...)
	}
	return words
}
