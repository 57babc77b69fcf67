package launchspec

import (
	"path/filepath"
	"slices"
	"strings"
)

const endOfFlags = "--"

// An arg is one argument of an agent's: a flag with its value, a positional word, or "--".
type arg struct {
	// flag is the long name, and is empty for a positional word.
	flag, value string
	// values has all the values of one of Claude's flags, some of which take several.
	values []string
	// typed is the argument as the person wrote it.
	typed []string
}

// An argList is a command line as an agent's own parser would group it. The parsers here
// reject nothing: it is for the agent to say what is wrong with its arguments.
type argList []arg

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// isBareWord reports whether a first argument could be a subcommand that berth does not know.
func isBareWord(word string) bool {
	return word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-") == ""
}

func (args argList) words() (words []string) {
	for _, a := range args {
		words = append(words, a.typed...)
	}
	return words
}

// index returns the place of a flag's first use, or -1.
func (args argList) index(flag string) int {
	return slices.IndexFunc(args, func(a arg) bool { return a.flag == flag })
}

func (args argList) has(flag string) bool { return args.index(flag) >= 0 }

// isOn reports whether a switch is given, and not as "false".
func (args argList) isOn(flag string) bool {
	return slices.ContainsFunc(args, func(a arg) bool { return a.flag == flag && a.value != "false" })
}

// value returns that of a flag's first use, or "".
func (args argList) value(flag string) string {
	if i := args.index(flag); i >= 0 {
		return args[i].value
	}
	return ""
}

func (args argList) without(flags ...string) argList {
	return slices.DeleteFunc(slices.Clone(args), func(a arg) bool { return slices.Contains(flags, a.flag) })
}

// mapValues returns the words, with change applied to the value of each of those flags.
func (args argList) mapValues(change func(string) string, flags ...string) (words []string) {
	for _, a := range args {
		if slices.Contains(flags, a.flag) {
			a.typed = []string{a.flag + "=" + change(a.value)}
		}
		words = append(words, a.typed...)
	}
	return words
}

// WorkingFolder returns the folder in which the agent will look for a project's configuration.
func WorkingFolder(spec Spec) string {
	plan, named := spec.Plan(), ""
	if folderArg := spec.Kind().Traits().FolderArg; folderArg != nil {
		named = folderArg(plan.AllArgs())
	}
	if filepath.IsAbs(named) {
		return filepath.Clean(named)
	}
	return filepath.Join(plan.Dir, named)
}

// ForRelaunch returns the spec without those of the profile's arguments that choose a folder.
// The pane has followed the agent to that folder, and a relaunch starts there.
func ForRelaunch(spec Spec) Spec {
	plan, without := spec.Plan(), spec.Kind().Traits().WithoutFolderArgs
	if without == nil {
		return spec
	}
	plan.ProfileArgs = without(plan.ProfileArgs)
	return spec.Kind().Spec(plan)
}

// AnchorArgs makes the relative paths among an agent's arguments absolute, taking
// them from dir. They then name the same files after the agent has changed folder.
func AnchorArgs(kind Kind, args []string, dir string) []string {
	// In the ACP lane the person's arguments are kept for a handoff back to the terminal lane.
	kind, found := KindFor(kind, LaneTerminal)
	if !found || kind.Traits().MapPathArgs == nil {
		return args
	}
	return kind.Traits().MapPathArgs(args, func(path string) string {
		if path == "" || filepath.IsAbs(path) || path[0] == '~' || isInlineJSON(path) {
			return path
		}
		return filepath.Join(dir, path)
	})
}
