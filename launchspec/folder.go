package launchspec

import (
	"path/filepath"
	"slices"
	"strings"
)

// An argument that chooses the agent's folder belongs to the first launch. The
// pane follows the agent there, and a relaunch starts in that folder.

// codexFolderFlags make Codex work in another folder than it was started in.
var codexFolderFlags = []string{"--cd", "--worktree"}

func (args codexArgs) withoutFolder() codexArgs {
	return slices.DeleteFunc(slices.Clone(args), func(arg codexArg) bool {
		return slices.Contains(codexFolderFlags, arg.flag)
	})
}

// Folder returns the folder that the arguments name, if they name one.
func (s CodexLaunchSpec) Folder() (dir string) {
	for _, arg := range parseCodexArgs(s.AllArgs()) {
		if arg.flag == "--cd" {
			dir = arg.value
		}
	}
	return dir
}

// WorkingFolder returns the folder in which the agent will look for a project's configuration.
func WorkingFolder(spec Spec) string {
	var named string
	switch spec := spec.(type) {
	case CodexLaunchSpec:
		named = spec.Folder()
	case OpenCodeLaunchSpec:
		named = spec.Project()
	}
	if filepath.IsAbs(named) {
		return filepath.Clean(named)
	}
	return filepath.Join(spec.Plan().Dir, named)
}

// ForRelaunch returns the spec without those of the profile's arguments that choose a folder.
func ForRelaunch(spec Spec) Spec {
	plan := spec.Plan()
	switch spec.Kind() {
	case Claude{}:
		plan.ProfileArgs = slices.DeleteFunc(parseClaudeArgs(plan.ProfileArgs), func(arg claudeArg) bool {
			return arg.flag == "--worktree"
		}).words()
	case Codex{}:
		plan.ProfileArgs = parseCodexArgs(plan.ProfileArgs).withoutFolder().words()
	case Gemini{}:
		plan.ProfileArgs = parseGeminiArgs(plan.ProfileArgs).without("--worktree").words()
	case OpenCode{}:
		plan.ProfileArgs = parseOpenCodeArgs(plan.ProfileArgs).without("").words()
	default:
		return spec
	}
	return spec.Kind().Spec(plan)
}

// AnchorArgs makes the relative paths among an agent's arguments absolute, taking
// them from dir. They then name the same files after the agent has changed folder.
func AnchorArgs(kind Kind, args []string, dir string) []string {
	anchor := func(path string) string {
		if path == "" || filepath.IsAbs(path) || path[0] == '~' || isInlineJSON(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if kind.Traits().Lanes[0] == LaneACP && kind.Traits().Twin != nil {
		kind = kind.Traits().Twin // The arguments wait for a handoff back to the terminal lane.
	}
	switch kind {
	case Claude{}:
		return anchorClaudeArgs(parseClaudeArgs(args), anchor).words()
	case Codex{}:
		parsed := parseCodexArgs(args)
		for i, arg := range parsed {
			if arg.flag == "--add-dir" {
				parsed[i].typed = []string{arg.flag + "=" + anchor(arg.value)}
			}
		}
		return parsed.words()
	case Gemini{}:
		return anchorGeminiArgs(parseGeminiArgs(args), anchor).words()
	default:
		return args
	}
}

func anchorClaudeArgs(args claudeArgs, anchor func(string) string) claudeArgs {
	for i, arg := range args {
		if arg.flag != "--add-dir" && arg.flag != "--debug-file" && len(arg.configs()) == 0 {
			continue
		}
		args[i].typed = nil
		for _, value := range arg.values {
			args[i].typed = append(args[i].typed, arg.flag+"="+anchor(value))
		}
	}
	return args
}

func anchorGeminiArgs(args geminiArgs, anchor func(string) string) geminiArgs {
	for i, arg := range args {
		if !slices.Contains([]string{"--include-directories", "--policy", "--admin-policy"}, arg.flag) {
			continue
		}
		paths := strings.Split(arg.value, ",")
		for j, path := range paths {
			paths[j] = anchor(strings.TrimSpace(path))
		}
		args[i].typed = []string{arg.flag + "=" + strings.Join(paths, ",")}
	}
	return args
}
