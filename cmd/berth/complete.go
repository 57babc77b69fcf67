package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

// completionTimeout is how long Tab waits for the supervisor.
const completionTimeout = 2 * time.Second

type directive = cobra.ShellCompDirective

// addCompletions sets up completion, but only for a command line that uses it, so that other commands start faster.
func addCompletions(root *cobra.Command, args []string) {
	switch optional(args) {
	case cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd:
		root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
		completeTree(root, slices.Contains(args[:len(args)-1], "--"))
	case "completion":
		root.InitDefaultCompletionCmd(args...)
		if completion, _, err := root.Find([]string{"completion"}); err == nil {
			completion.Args = takes(0, 0)
			completion.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
		}
		for _, shell := range shells {
			if command, _, err := root.Find([]string{"completion", shell}); err == nil {
				replaceScript(command)
			}
		}
	}
}

// replaceScript puts berth's script in the place of cobra's, which evaluates
// the line, and in bash needs the package bash-completion.
func replaceScript(command *cobra.Command) {
	command.Long = fmt.Sprintf(`Print berth's completions for %s. "berth shell-init" loads them by itself.`,
		command.Name())
	command.RunE = func(command *cobra.Command, _ []string) error {
		request := cobra.ShellCompRequestCmd
		if bare, _ := command.Flags().GetBool("no-descriptions"); bare {
			request = cobra.ShellCompNoDescRequestCmd
		}
		return printSnippet("completion", command.Name(), "@REQUEST@", request)
	}
}

// flagValues has the values of each flag, written as in a usage line.
var flagValues = map[string]string{
	"by":      strings.Join(usageGroupings, "|"),
	"cwd":     "DIR",
	"host":    "HOST|local",
	"lane":    string(launchspec.LaneTerminal + "|" + launchspec.LaneChat + "|" + launchspec.LaneACP),
	"profile": "PROFILE",
	"state":   "STATES",
	"to":      "PANE|" + api.NewPane,
}

// completeTree completes each command's arguments from its usage line, so a
// new command needs nothing here. dashed says that the line has a "--".
func completeTree(command *cobra.Command, dashed bool) {
	for _, child := range command.Commands() {
		completeTree(child, dashed)
	}
	for name, value := range flagValues {
		if command.Flags().Lookup(name) != nil {
			complete := func(_ *cobra.Command, _ []string, typed string) ([]string, directive) {
				return candidates(value, typed, true)
			}
			_ = command.RegisterFlagCompletionFunc(name, complete)
		}
	}
	if command.HasSubCommands() || command.ValidArgsFunction != nil || command.ValidArgs != nil {
		return
	}
	command.ValidArgsFunction = func(_ *cobra.Command, args []string, typed string) ([]string, directive) {
		if command.DisableFlagParsing || dashed && strings.Contains(command.Use, "-- ") {
			return nil, cobra.ShellCompDirectiveDefault // Another program's arguments.
		}
		words := operands(command.Use)
		exited := slices.Contains([]string{"attach", "resume", "rm", "merge"}, command.Name())
		if slices.Equal(words, []string{"PANE..."}) {
			place, _ := home.Find(os.Environ())
			return paneCandidates(place, typed, exited, args...), cobra.ShellCompDirectiveNoFileComp
		}
		if len(args) >= len(words) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return candidates(words[len(args)], typed, exited)
	}
}

// candidates returns what may stand for a word of a usage line, such as
// "PANE|new". exited says that a pane which has exited is a likely choice.
func candidates(word, typed string, exited bool) (found []string, _ directive) {
	// On an error there are no panes or profiles to offer, and completion cannot show a message.
	place, _ := home.Find(os.Environ())
	for choice := range strings.SplitSeq(word, "|") {
		switch choice {
		case "DIR":
			return nil, cobra.ShellCompDirectiveFilterDirs
		case "FILE[:LINE]":
			return nil, cobra.ShellCompDirectiveDefault
		case "PANE":
			found = append(found, paneCandidates(place, typed, exited)...)
		case "PROFILE":
			found = withRegistryAgents(append(found, namedCandidates(place, "profiles", "kind", "%s profile")...))
		case "TARGET[:PATH]", "TARGET:PATH":
			found = slices.Concat(found, namedCandidates(place, "targets", "roots", "%s"),
				paneCandidates(place, typed, exited))
		case "HOST":
			found = append(found, namedCandidates(place, "hosts", "exec", "%s")...)
		case "KEY":
			settings, _, _ := supervisor.ReadSettings(place.Settings, "")
			for _, setting := range settings {
				found = append(found, oneLine(setting.Key))
			}
		case "STATES":
			found = append(found, stateCandidates(typed)...)
		case "-":
		case strings.ToLower(choice):
			found = append(found, choice)
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}

// paneCandidates returns the ids and names of panes, without starting a supervisor. Unless exited is set,
// exited panes are offered only when no live one matches what was typed. Panes that are given already are left out.
func paneCandidates(place home.Place, typed string, exited bool, given ...string) (found []string) {
	ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
	defer cancel()
	panes, _ := api.NewClient(place).Panes(ctx)
	panes = slices.DeleteFunc(panes, func(p api.Pane) bool {
		return slices.Contains(given, p.ID) || p.Name != "" && slices.Contains(given, p.Name)
	})
	live := slices.DeleteFunc(slices.Clone(panes), func(p api.Pane) bool { return p.State == sidecar.Exited })
	fits := func(p api.Pane) bool { return strings.HasPrefix(p.ID, typed) || strings.HasPrefix(p.Name, typed) }
	if !exited && slices.ContainsFunc(live, fits) {
		panes = live
	}
	// A name that several panes have had means the live one, or else the latest.
	slices.Reverse(panes)
	offered := map[string]bool{"": true}
	for _, p := range slices.Concat(live, panes) {
		about := fmt.Sprintf("%s, %s, %s", cmp.Or(p.Profile, p.Command), p.State, folderOf(p))
		offer := func(word, other string) {
			if !offered[word] {
				offered[word] = true
				found = append(found, described(word, strings.TrimPrefix(other+": "+about, ": ")))
			}
		}
		offer(p.ID, p.Name)
		offer(p.Name, p.ID)
	}
	return found
}

// namedCandidates returns the names in a table of the settings, each described
// by the value of one of its keys.
func namedCandidates(place home.Place, table, key, format string) (found []string) {
	settings, _, _ := supervisor.ReadSettings(place.Settings, "")
	for name, setting := range named(settings, table, key) {
		found = append(found, described(name, fmt.Sprintf(format, setting.Value)))
	}
	return found
}

// withRegistryAgents adds those agents of the ACP registry that are installed.
func withRegistryAgents(found []string) []string {
	for _, kind := range sidecar.Kinds() {
		isIt := func(candidate string) bool { return strings.HasPrefix(candidate, kind.Name()+"\t") }
		if !launchspec.FromRegistry(kind) || slices.ContainsFunc(found, isIt) {
			continue
		}
		if _, err := sidecar.LookPath(kind.Traits().Command, os.Environ(), "."); err == nil {
			found = append(found, described(kind.Name(), kind.Name()+" profile"))
		}
	}
	return found
}

// stateCandidates completes the last of a list with commas.
func stateCandidates(typed string) (found []string) {
	before := typed[:strings.LastIndex(typed, ",")+1]
	for _, state := range []sidecar.State{sidecar.Starting, sidecar.Idle, sidecar.Working, sidecar.Blocked,
		sidecar.Running, sidecar.Exited} {
		if !strings.Contains(before, string(state)) {
			found = append(found, before+string(state))
		}
	}
	return found
}

func described(word, description string) string {
	return cobra.CompletionWithDesc(oneLine(word), oneLine(description))
}
