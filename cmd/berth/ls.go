package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func lsCommand() *cobra.Command {
	command := simpleCommand("ls", "List panes", takes(0, 0))
	all := command.Flags().BoolP("all", "a", false, "list exited panes too")
	return jsonAction(command, func(s *session, _ []string) error {
		panes, err := s.client.Panes(s)
		if err != nil {
			return err
		}
		// This comes last, so that the git which it sets off does not slow the listing.
		defer s.askForRecount()
		unread, _ := s.client.Unread(s) // The list is useful without these warnings.
		warn(unread)
		listed := slices.DeleteFunc(slices.Clone(panes), func(p api.Pane) bool {
			return p.State == sidecar.Exited && !*all
		})
		if s.json {
			return printJSON(listed)
		}
		printPanes(listed)
		warnAbout(panes...)
		noteLimits(listed...)
		noteQueues(listed...)
		noteConflicts(listed)
		noteRestorable(panes)
		return nil
	})
}

func warnAbout(panes ...api.Pane) {
	for _, pane := range panes {
		if pane.Warning != "" {
			notef("warning: %s: %s", pane.ID, pane.Warning)
		}
	}
}

// askForRecount has the supervisor look for changes that no event has told it of, for the next listing.
func (s *session) askForRecount() {
	_ = s.client.Recount(s, api.Origin{Environ: os.Environ()}) // The figures only stay older.
}

// noteConflicts explains the marks in the table, once for each pair of panes.
func noteConflicts(panes []api.Pane) {
	const mostPairs, mostFiles = 5, 3
	var notes []string
	noted := map[[2]string]bool{}
	for _, pane := range panes {
		for _, conflict := range cmp.Or(pane.Git, &api.Git{}).Conflicts {
			if noted[[2]string{conflict.Pane, pane.ID}] {
				continue
			}
			noted[[2]string{pane.ID, conflict.Pane}] = true
			note := fmt.Sprintf("the changes of %s and %s would conflict", pane.ID, conflict.Pane)
			if len(conflict.Files) > 0 {
				note += " in " + joinSome(conflict.Files, mostFiles, ", ")
			}
			notes = append(notes, note)
		}
	}
	if len(notes) > mostPairs {
		notes = append(notes[:mostPairs], `more panes would conflict; "berth ls --json" lists them`)
	}
	for _, note := range notes {
		notef("%s", note)
	}
}

func printPanes(panes []api.Pane) { printTable(paneRows(panes, terminalWidth())) }

// paneRows returns the table of some panes. It shortens the longest cells to fit a width, unless that is 0.
func paneRows(panes []api.Pane, width int) [][]string {
	const name, runs, branch, lines, folder = 2, 3, 6, 7, 8
	rows := [][]string{{"PANE", "TAB", "NAME", "RUNS", "STATE", "FOR", "BRANCH", "LINES", "FOLDER"}}
	for _, p := range panes {
		added, removed, conflict := p.Git.Summary()
		rows = append(rows, []string{
			p.ID, p.Tab, cmp.Or(p.Name, "-"), cmp.Or(p.Profile, p.Command), stateOf(p), ui.Age(time.Since(p.Since)),
			cmp.Or(cmp.Or(p.Git, &api.Git{}).Branch, "-"),
			cmp.Or(strings.TrimSpace(added+" "+removed+" "+conflict), "-"), folderOf(p),
		})
	}
	if !slices.ContainsFunc(panes, func(p api.Pane) bool { return p.Git != nil }) {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], branch, lines+1)
		}
		return rows
	}
	if width == 0 {
		return rows
	}
	widths := fitColumns(rows, width, folder, branch, name, runs)
	for i, row := range rows[1:] {
		for _, column := range []int{name, runs, branch} {
			row[column] = ui.Render([]ui.Line{ui.Plain.Of(row[column]).Shorten(widths[column])})
		}
		host := ""
		if panes[i].Host != "" {
			host = panes[i].Host + ":"
		}
		path := ui.Plain.Of(strings.TrimPrefix(row[folder], host))
		row[folder] = host + ui.Render([]ui.Line{path.Tail(max(widths[folder]-len(host), 1))})
	}
	return rows
}

// fitColumns returns the widths of a table's columns. It narrows the widest of the flexible ones until the table
// fits, but leaves each wide enough to be read.
func fitColumns(rows [][]string, width int, flexible ...int) []int {
	const narrowest, gap = 8, 2
	widths, total := make([]int, len(rows[0])), -gap
	for column := range widths {
		for _, row := range rows {
			widths[column] = max(widths[column], ui.Plain.Of(row[column]).Width())
		}
		total += widths[column] + gap
	}
	for ; total > width; total-- {
		widest := slices.MaxFunc(flexible, func(a, b int) int { return cmp.Compare(widths[a], widths[b]) })
		if widths[widest] <= narrowest {
			break
		}
		widths[widest]--
	}
	return widths
}

func stateOf(p api.Pane) string {
	return strings.TrimSuffix(programState(p)+", "+p.QueueStanding(), ", ")
}

func programState(p api.Pane) string {
	state := string(p.State)
	switch standing := p.Standing(); {
	case p.Unreachable && p.ExitCode == nil:
		return fmt.Sprintf("unreachable (was %s)", standing)
	case p.Stopped:
		return standing
	case p.SetUpStanding() != "":
		state = p.SetUpStanding()
	case p.ExitCode != nil:
		state += fmt.Sprintf(" (%d)", *p.ExitCode)
	case p.State == sidecar.Running && p.Unseen && (p.Outcome == sidecar.Done || p.Outcome == sidecar.Failed):
		state += ", " + string(p.Outcome) // The program that said so has left the pane to a shell.
	case standing != state && p.Trouble() != "":
		state += fmt.Sprintf(", %s (%s)", standing, p.Trouble())
	}
	if p.Outcome == sidecar.Unfinished && (p.State != sidecar.Running || p.Unseen) {
		state += ", turn unfinished"
	}
	if p.Suspended {
		state += ", suspended"
	} else if p.Attached {
		state += ", attached"
	}
	return state
}

func folderOf(p api.Pane) string {
	if p.Host != "" {
		return p.Host + ":" + p.Dir
	}
	return tilde(p.Dir)
}

func tilde(path string) string {
	if home := os.Getenv("HOME"); len(home) > 1 && strings.HasPrefix(path+"/", home+"/") {
		return "~" + path[len(home):]
	}
	return path
}
