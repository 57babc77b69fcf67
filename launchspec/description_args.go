package launchspec

import (
	"cmp"
	"slices"
	"strings"
)

// A Flag is a subcommand, or a flag as an agent's help prints it: "-c, --continue", "--model NAME",
// "--resume [ID]" if the value is optional, and "--allow TOOL..." if there may be several.
type Flag string

// parts returns the flag's spellings, and the word that stands for its value, or "".
func (f Flag) parts() (names []string, value string) {
	names = strings.Fields(strings.ReplaceAll(string(f), ",", " "))
	if last := len(names) - 1; last > 0 && !isFlag(names[last]) {
		return names[:last], names[last]
	}
	return names, ""
}

// The roles of arguments are the keys of [DescribedArgs]. Each stands where an [arg] has a flag's name.
const (
	roleOneShot      = "one_shot"
	roleResume       = "resume"
	roleFork         = "fork"
	roleConversation = "conversation"
	rolePrompt       = "prompt"
	roleFolder       = "folder"
	roleSecret       = "secret"
	roleRestrict     = "restrict"
	roleOther        = "other"
	// roleWord is a positional word that is part of the first prompt.
	roleWord = "word"
)

type flagRole struct {
	name  string
	flags []Flag
}

func (d DescribedArgs) roles() []flagRole {
	return []flagRole{
		{roleOneShot, d.OneShot}, {roleResume, d.Resume}, {roleFork, d.Fork}, {roleConversation, d.Conversation},
		{rolePrompt, d.Prompt}, {roleFolder, d.Folder}, {roleSecret, d.Secret}, {roleRestrict, d.Restrict},
		{roleOther, d.Other},
	}
}

func (d DescribedArgs) check() *fault {
	if !slices.Contains([]WordMeaning{"", WordsArePrompt, WordsAreFolder, WordsAreOneShot}, d.Words) {
		return faultf("args.words", `give "prompt", "folder" or "one_shot"`)
	}
	seen := map[string]bool{}
	for _, role := range d.roles() {
		for _, flag := range role.flags {
			names, value := flag.parts()
			isCommand := role.name == roleOneShot && len(names) == 1 && value == ""
			notFlag := func(name string) bool { return !isFlag(name) || strings.Contains(name, "=") }
			if len(names) == 0 || !isCommand && slices.ContainsFunc(names, notFlag) {
				return faultf("args."+role.name, `%q is not a flag such as "-m, --model NAME"`, flag)
			}
			if value == "" && slices.Contains([]string{roleResume, rolePrompt, roleSecret, roleOther}, role.name) {
				return faultf("args."+role.name, `%q needs a word for its value, as in "--model NAME"`, flag)
			}
			for _, name := range names {
				if seen[name] {
					return faultf("args."+role.name, "%s is listed twice", name)
				}
				seen[name] = true
			}
		}
	}
	return nil
}

// find returns the role of a flag or a subcommand, and the word for its value. Both are "" if it is not listed.
func (d DescribedArgs) find(name string) (role, value string) {
	for _, role := range d.roles() {
		for _, flag := range role.flags {
			if names, value := flag.parts(); slices.Contains(names, name) {
				return role.name, value
			}
		}
	}
	return "", ""
}

// parse groups a command line. What follows "--" is a first prompt, whatever the agent would make of it.
func (d DescribedArgs) parse(words []string) (args argList) {
	for first := true; len(words) > 0; {
		word := words[0]
		words = words[1:]
		switch {
		case word == endOfFlags:
			prompt := arg{flag: endOfFlags, value: strings.Join(words, " "), typed: append([]string{word}, words...)}
			return append(args, prompt)
		case isFlag(word):
			a := d.parseFlag(word, words)
			if (a.flag == roleOther || a.flag == "") && hasSecretInJSON(a) {
				a.flag = roleSecret
			}
			args, words = append(args, a), words[len(a.typed)-1:]
		default:
			role := map[WordMeaning]string{
				WordsArePrompt: roleWord, WordsAreFolder: roleFolder, WordsAreOneShot: roleOneShot,
			}[d.Words]
			if command, _ := d.find(word); first {
				role = cmp.Or(command, role)
			}
			args, first = append(args, arg{flag: role, value: word, typed: []string{word}}), false
		}
	}
	return args
}

// parseFlag returns a flag with those of the words after it that are its values.
func (d DescribedArgs) parseFlag(word string, after []string) arg {
	name, value, joined := strings.Cut(word, "=")
	role, takes := d.find(name)
	a := arg{flag: role, value: value, typed: []string{word}}
	several := strings.Contains(takes, "...")
	if takes == "" || joined && !several {
		return a
	}
	for _, next := range after {
		required := len(a.typed) == 1 && !joined && !strings.HasPrefix(takes, "[")
		if next == endOfFlags || isFlag(next) && !required {
			break
		}
		a.value, a.typed = cmp.Or(a.value, next), append(a.typed, next)
		if !several {
			break
		}
	}
	return a
}

// describedPrompt returns the first prompt, however it is given.
func (args argList) describedPrompt() string {
	var parts []string
	for _, a := range args {
		if a.isPrompt() {
			parts = append(parts, a.value)
		}
	}
	return strings.Join(parts, " ")
}

// canBeTyped reports whether the first prompt means the same in the input box. A command does not, and neither
// do a word that starts with "@" or several words, which may be files or a prompt each.
func (args argList) canBeTyped(commands string) bool {
	parts := slices.DeleteFunc(slices.Clone(args), func(a arg) bool { return !a.isPrompt() })
	return !slices.ContainsFunc(parts, func(a arg) bool {
		return a.flag == roleWord && (len(parts) > 1 || a.value[0] == '@') ||
			a.flag != endOfFlags && strings.IndexAny(a.value, commands) == 0
	})
}

func (a arg) isPrompt() bool {
	return a.value != "" && (a.flag == rolePrompt || a.flag == roleWord || a.flag == endOfFlags)
}

func (args argList) describedChooses() bool {
	return args.has(roleResume) || args.has(roleFork) || args.has(roleConversation)
}

// describedRelaunch drops the first prompt and the choice of a conversation.
func (args argList) describedRelaunch() argList {
	return args.without(rolePrompt, roleWord, endOfFlags, roleResume, roleFork, roleConversation)
}

// flagName returns the spelling of the first flag with that role, or "".
func (args argList) flagName(role string) string {
	if i := args.index(role); i >= 0 {
		name, _, _ := strings.Cut(args[i].typed[0], "=")
		return name
	}
	return ""
}
