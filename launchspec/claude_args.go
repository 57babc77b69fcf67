package launchspec

import (
	"slices"
	"strings"
)

// A claudeArg is a flag with its values, a positional word, or "--".
type claudeArg struct {
	// flag is the long name, and is empty for a positional word.
	flag   string
	values []string
	// typed is the argument as the person wrote it.
	typed []string
}

const endOfFlags = "--"

type claudeArgs []claudeArg

// parseClaudeArgs groups words as Claude Code's own parser does. It rejects
// nothing: what is wrong with them is for Claude to say.
func parseClaudeArgs(words []string) claudeArgs {
	var args claudeArgs
	literal := false
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		switch {
		case literal || !isFlag(word):
			args = append(args, claudeArg{values: []string{word}, typed: []string{word}})
			continue
		case word == endOfFlags:
			literal = true
			args = append(args, claudeArg{flag: endOfFlags, typed: []string{word}})
			continue
		}
		arg := claudeArg{typed: []string{word}}
		if strings.HasPrefix(word, "--") {
			var value string
			var joined bool
			if arg.flag, value, joined = strings.Cut(word, "="); joined {
				arg.values = []string{value}
			}
		} else if arg.flag = claudeLongFlag(word[1]); arg.flag == "" {
			arg.flag = word
		} else if rest := word[2:]; rest != "" && claudeArity(arg.flag) == takesNone {
			arg.typed = []string{word[:2]}
			args = append(args, arg)
			words = append([]string{"-" + rest}, words...)
			continue
		} else if rest != "" {
			arg.values = []string{rest}
		}
		if arg.values == nil {
			n := claudeArity(arg.flag).count(words)
			arg.values, words = words[:n:n], words[n:]
			arg.typed = append(arg.typed, arg.values...)
		}
		args = append(args, arg)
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

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

func isInlineJSON(value string) bool {
	return strings.HasPrefix(strings.TrimLeft(value, " \t\r\n\uFEFF"), "{")
}

func (a claudeArg) endsFlags() bool { return a.flag == endOfFlags }

func (a claudeArg) value() string {
	if len(a.values) == 0 {
		return ""
	}
	return a.values[0]
}

func (a claudeArg) configs() []string {
	if slices.Contains(claudeConfigFlags, a.flag) {
		return a.values
	}
	return nil
}

func (args claudeArgs) words() []string {
	var words []string
	for _, arg := range args {
		words = append(words, arg.typed...)
	}
	return words
}

func (args claudeArgs) invocation() Invocation {
	var in Invocation
	literal := false
	for i, arg := range args {
		if slices.Contains([]string{"--disallowedTools", "--disallowed-tools", "--tools", "--managed-settings"}, arg.flag) {
			in.Restriction = arg.flag
		}
		switch arg.flag {
		case endOfFlags:
			literal = true
		case "":
			if word := arg.value(); in.Prompt == "" && word != "" {
				in.Prompt = word
				in.OneShot = in.OneShot || !literal && slices.Contains(claudeSubcommands, word)
				in.BareWord = i == 0 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-") == ""
			}
		case "--continue":
			in.Continue = true
		case "--resume":
			in.Resume = arg.value()
		case "--session-id":
			in.NewID = arg.value()
		case "--fork-session":
			in.Fork = true
		default:
			in.HasOptions = true
		}
		in.OneShot = in.OneShot || slices.Contains(claudeOneShots, arg.flag)
		in.Chooses = in.Chooses || slices.Contains(claudeChoosers, arg.flag)
		in.InlineJSON = in.InlineJSON || slices.ContainsFunc(arg.configs(), isInlineJSON)
	}
	return in
}

// forRelaunch keeps the options, and drops what belongs to the first launch.
func (args claudeArgs) forRelaunch() claudeArgs {
	return slices.DeleteFunc(slices.Clone(args), func(arg claudeArg) bool {
		return arg.flag == "" || arg.flag == endOfFlags ||
			slices.Contains(claudeChoosers, arg.flag) || slices.Contains(claudeFirstOnly, arg.flag)
	})
}

// withoutMode drops what sets the permission mode. A person who could bypass
// permissions can still switch to that mode.
func (args claudeArgs) withoutMode() claudeArgs {
	var out claudeArgs
	for _, arg := range args {
		switch arg.flag {
		case "--permission-mode":
		case "--dangerously-skip-permissions":
			const allow = "--allow-dangerously-skip-permissions"
			out = append(out, claudeArg{flag: allow, typed: []string{allow}})
		default:
			out = append(out, arg)
		}
	}
	return out
}

// mapConfigs replaces or drops each value of the claudeConfigFlags. An
// argument that does not change stays as it was typed.
func (args claudeArgs) mapConfigs(change func(flag, value string) (string, bool)) claudeArgs {
	var out claudeArgs
	for _, arg := range args {
		var values []string
		for _, value := range arg.configs() {
			if value, keep := change(arg.flag, value); keep {
				values = append(values, value)
			}
		}
		if slices.Equal(values, arg.configs()) {
			out = append(out, arg)
			continue
		}
		for _, value := range values {
			out = append(out, claudeArg{arg.flag, []string{value}, []string{arg.flag + "=" + value}})
		}
	}
	return out
}

// NamesSettingSources reports whether the arguments say which settings Claude is to load.
func (s ClaudeLaunchSpec) NamesSettingSources() bool {
	return slices.ContainsFunc(parseClaudeArgs(s.AllArgs()), func(arg claudeArg) bool { return arg.flag == "--setting-sources" })
}
