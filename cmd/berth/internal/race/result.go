package race

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
)

// shownLines is how much of the output of a failed check or set-up follows the table.
const shownLines = 15

// A Result is how a race stood when berth stopped following it.
type Result struct {
	plan     api.RacePlan
	entrants []*entrant
}

// An Entry is one entrant in JSON.
type Entry struct {
	api.Pane
	*api.Scored
	// Result is the word of the table, such as "done" or "asks".
	Result string `json:"result"`
	// Check is passed or failed, unless the race has none. Work that was not done has failed.
	Check    string   `json:"check,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Output   string   `json:"output,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Entries returns the entrants in the order given.
func (r Result) Entries() (entries []Entry) {
	for _, e := range r.entrants {
		entry := Entry{
			Pane: e.Pane, Scored: cmp.Or(e.score, e.soFar), Result: e.status(), Reason: e.reason(),
			Output: strings.Join(e.output.lines(), "\n"), Warnings: e.warnings,
		}
		if r.plan.Check != "" {
			entry.Check = e.verdict()
		}
		entries = append(entries, entry)
	}
	return entries
}

// Succeeded reports whether any agent has finished, and passed the check if there is one.
func (r Result) Succeeded() bool { return slices.ContainsFunc(r.entrants, (*entrant).succeeded) }

// Unfinished reports whether any agent may yet finish, or its check was ended.
func (r Result) Unfinished() bool { return !isOver(r.entrants, true) }

// Warnings returns what the launches and the checks have warned of. What several launches have said is there once.
func (r Result) Warnings() (warnings []string) {
	for _, e := range r.entrants {
		for _, warning := range e.warnings {
			// A warning may name the worktree, which differs.
			same := func(other string) bool { return withoutPaths(other) == withoutPaths(warning) }
			if !slices.ContainsFunc(warnings, same) {
				warnings = append(warnings, warning)
			}
		}
		if e.score != nil && e.score.Notice != "" {
			warnings = append(warnings, cmp.Or(e.Name, e.ID)+": "+e.score.Notice)
		}
	}
	return warnings
}

// Withheld names the credentials that every launch has reported as withheld. That leaves out the agents' own keys.
func (r Result) Withheld() []string {
	var names []string
	for _, e := range r.entrants {
		if names == nil {
			names = slices.Clone(e.withheld)
		} else if e.withheld != nil {
			names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(e.withheld, name) })
		}
	}
	return names
}

func withoutPaths(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool { return word[0] == '/' }), " ")
}

func (e *entrant) verdict() string {
	if e.succeeded() {
		return "passed"
	}
	return "failed"
}

// isCandidate reports whether the entrant has something that is worth merging.
func (e *entrant) isCandidate() bool { return e.succeeded() && e.score.Files > 0 }

// ranked puts the candidates first, and the quickest of them at the top.
func (r Result) ranked() []*entrant {
	rank := func(e *entrant) (class int, seconds float64) {
		switch {
		case e.isCandidate():
			return 0, e.score.Seconds
		case e.phase() == finished:
			return 1, 0
		default:
			return 2, 0
		}
	}
	return slices.SortedStableFunc(slices.Values(r.entrants), func(a, b *entrant) int {
		classA, secondsA := rank(a)
		classB, secondsB := rank(b)
		return cmp.Or(cmp.Compare(classA, classB), cmp.Compare(secondsA, secondsB))
	})
}

var headings = []string{"PANE", "NAME", "RESULT", "CHECK", "TIME", "FILES", "LINES"}

// The columns that the live view treats apart.
const (
	resultColumn = 2
	checkColumn  = 3
	timeColumn   = 4
)

func (e *entrant) row() []string {
	row := []string{cmp.Or(e.ID, "-"), e.Name, e.status(), "-", "-", "-", "-"}
	if e.checked() {
		row[checkColumn] = e.verdict()
	}
	if size := cmp.Or(e.score, e.soFar); size != nil {
		copy(row[timeColumn:], []string{clock(time.Duration(size.Seconds * float64(time.Second))),
			strconv.Itoa(size.Files), fmt.Sprintf("+%d -%d", size.Added, size.Removed)})
	}
	return row
}

func clock(d time.Duration) string { return d.Round(time.Second).String() }

// Table returns the headings, and a row for each entrant with the best first.
func (r Result) Table() [][]string {
	rows := [][]string{slices.Clone(headings)}
	for _, e := range r.ranked() {
		rows = append(rows, e.row())
	}
	return rows
}

// Reasons returns a paragraph for each entrant that is no candidate for a merge.
func (r Result) Reasons() (paragraphs []string) {
	for _, e := range r.ranked() {
		reason := e.reason()
		if e.succeeded() && !e.isCandidate() {
			reason = "it changed nothing; for its answer, run: " + e.command("capture")
		}
		if reason == "" {
			continue
		}
		lines := strings.Split(e.Name+": "+reason, "\n")
		if e.checked() && !e.succeeded() {
			lines[0] += "; to see all, run: " + e.checkCommand(r.plan.Check)
		}
		if output := e.output.lines(); !e.succeeded() {
			for _, line := range output[max(len(output)-shownLines, 0):] {
				lines = append(lines, fmt.Sprintf("%.400s", line))
			}
		}
		paragraphs = append(paragraphs, strings.Join(lines, "\n    "))
	}
	return paragraphs
}

// checkCommand returns the command that runs the entrant's check again.
func (e *entrant) checkCommand(check string) string {
	if way, err := filepath.Rel(e.Dir, e.score.CheckDir); err == nil && way != "." {
		check = launchspec.ShellJoin([]string{"cd", way}) + "; " + check
	}
	return e.command("exec", "--", "sh", "-c", check)
}

// Next returns the commands to go on with, each with what it does.
func (r Result) Next() (commands [][]string) {
	ranked := r.ranked()
	if best := ranked[0]; best.isCandidate() {
		return [][]string{
			{best.command("review"), "read its changes, and comment"},
			{best.command("merge"), "land them, and be offered to remove the others"},
		}
	}
	for _, e := range ranked {
		if size := cmp.Or(e.score, e.soFar); size != nil && size.Files > 0 {
			return [][]string{{e.command("review"), "read its changes, and send it comments"}}
		}
	}
	return nil
}

// HasPanes reports whether any agent was launched.
func (r Result) HasPanes() bool {
	return slices.ContainsFunc(r.entrants, func(e *entrant) bool { return e.ID != "" })
}
