package launchspec

import (
	"cmp"
	"slices"
	"strings"
)

var (
	openCodeShortFlags = map[string]string{
		"-h": "--help", "-v": "--version", "-m": "--model", "-c": "--continue", "-s": "--session",
	}
	openCodeValueFlags = []string{
		"--log-level", "--port", "--hostname", "--mdns-domain", "--cors", "--model", "--session", "--prompt",
		"--agent", "--replay-limit",
	}
	openCodeCommands = []string{
		"acp", "agent", "attach", "auth", "completion", "console", "db", "debug", "export", "generate", "github",
		"import", "mcp", "models", "plug", "plugin", "pr", "providers", "run", "serve", "session", "stats",
		"uninstall", "upgrade", "web",
	}
	// openCodeOneShots has the flags with which it prints and exits, or loads no plugin.
	openCodeOneShots = []string{"--help", "--version", "--get-yargs-completions", "--pure", "--mini"}
)

// parseOpenCodeArgs takes what follows "--" for the prompt, since OpenCode has no use for it.
func parseOpenCodeArgs(words []string) (args argList) {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		name, value, joined := strings.Cut(word, "=")
		switch {
		case word == endOfFlags:
			if prompt := strings.Join(words, " "); prompt != "" {
				args = append(args, arg{flag: "--prompt", value: prompt, typed: []string{"--prompt=" + prompt}})
			}
			return args
		case !isFlag(word):
			args = append(args, arg{value: word, typed: []string{word}})
			continue
		case len(name) > 2 && name[:2] == "-c":
			words = append([]string{"-c", "-" + word[2:]}, words...)
			continue
		}
		name = cmp.Or(openCodeShortFlags[name], name)
		a := arg{flag: name, value: value, typed: []string{word}}
		if !joined && len(words) > 0 && !isFlag(words[0]) &&
			(slices.Contains(openCodeValueFlags, name) || words[0] == "true" || words[0] == "false") {
			a.value, a.typed, words = words[0], append(a.typed, words[0]), words[1:]
		}
		args = append(args, a)
	}
	return args
}

func (args argList) openCodeInvocation() Invocation {
	asked := Invocation{
		OneShot: slices.Contains(openCodeCommands, args.value("")) ||
			slices.ContainsFunc(openCodeOneShots, args.isOn),
		BareWord:   len(args) > 0 && args[0].flag == "" && isBareWord(args[0].value),
		Prompt:     args.value("--prompt"),
		HasOptions: len(args.openCodeRelaunch()) > 0,
		Continue:   args.isOn("--continue"),
		Resume:     args.value("--session"),
		Fork:       args.isOn("--fork"),
	}
	asked.Chooses = asked.Continue || asked.Resume != ""
	return asked
}

func (args argList) openCodeRelaunch() argList {
	return args.without("--prompt", "--continue", "--session", "--fork")
}
