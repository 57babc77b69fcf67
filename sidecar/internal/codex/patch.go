package codex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/question"
)

const noFile = "/dev/null"

// An edit is the part of a patch that is about one file. Codex's patches have no line numbers.
type edit struct {
	// action is "Add", "Update" or "Delete".
	action, path, movedTo string
	lines                 []string
}

// diffOf returns a patch as a unified diff of the files as they are now.
func diffOf(patch, dir string) string {
	var diff strings.Builder
	for _, e := range editsOf(patch) {
		path := fspath.From(dir, e.path)
		from, to := e.path, cmp.Or(e.movedTo, e.path)
		if e.action == "Delete" {
			to = noFile
		} else if !agent.IsFile(path) {
			from = noFile
		}
		fmt.Fprintf(&diff, "--- %s\n+++ %s\n%s", from, to, e.hunks(path))
	}
	return diff.String()
}

func editsOf(patch string) (edits []edit) {
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		// Within an update, a line that starts with a space is one of the file's.
		marker := line
		if len(edits) == 0 || edits[len(edits)-1].action != "Update" {
			marker = strings.TrimSpace(line)
		}
		marker, marked := strings.CutPrefix(strings.TrimRight(marker, " \t"), "*** ")
		action, path, begins := strings.Cut(marker, " File: ")
		switch last := len(edits) - 1; {
		case marked && begins && slices.Contains([]string{"Add", "Update", "Delete"}, action):
			edits = append(edits, edit{action: action, path: path})
		case last < 0, marked && marker == "End Patch":
		case marked && strings.HasPrefix(marker, "Move to: "):
			edits[last].movedTo = strings.TrimPrefix(marker, "Move to: ")
		default:
			edits[last].lines = append(edits[last].lines, line)
		}
	}
	return edits
}

// hunks returns the edit's changes. For a file that is too large or does not fit them, they are as the patch has them.
func (e edit) hunks(path string) string {
	if jsonl.Size(path) <= question.Longest {
		before := string(configfile.Read(path))
		if after, fits := e.apply(before); fits {
			return strings.TrimPrefix(agent.UnifiedDiff("", before, after), "--- \n+++ \n")
		}
	}
	return strings.Join(append(e.lines, ""), "\n")
}

// apply returns what the edit makes of a file's text.
func (e edit) apply(text string) (after string, fits bool) {
	var done, rest, appended, old, fresh []string
	if e.action == "Update" && text != "" {
		rest = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	fits = true
	// replace finds the next place of some lines, and goes past it.
	replace := func(old []string, atEnd bool, with func(found []string) []string) {
		at := seek(rest, old, atEnd)
		if at < 0 {
			fits = false
			return
		}
		done, rest = slices.Concat(done, rest[:at], with(rest[at:at+len(old)])), rest[at+len(old):]
	}
	endHunk := func(atEnd bool) {
		if len(old) == 0 {
			appended = append(appended, fresh...)
		} else {
			replace(old, atEnd, func([]string) []string { return fresh })
		}
		old, fresh = nil, nil
	}
	for _, line := range e.lines {
		switch content := line[min(1, len(line)):]; {
		case strings.HasPrefix(line, "@@ "):
			endHunk(false)
			replace([]string{line[len("@@ "):]}, false, slices.Clone)
		case line == "@@", line == "*** End of File":
			endHunk(line != "@@")
		case strings.HasPrefix(line, "+"):
			fresh = append(fresh, content)
		case strings.HasPrefix(line, "-"):
			old = append(old, content)
		default:
			old, fresh = append(old, content), append(fresh, content)
		}
	}
	endHunk(false)
	return strings.Join(slices.Concat(done, rest, appended, []string{""}), "\n"), fits
}

// seek returns where some lines first are among others, or -1. As Codex does, it overlooks white space if it must.
func seek(lines, wanted []string, atEnd bool) int {
	for _, same := range []func(a, b string) bool{
		func(a, b string) bool { return a == b },
		func(a, b string) bool { return strings.TrimRight(a, " \t\r") == strings.TrimRight(b, " \t\r") },
		func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) },
	} {
		for at := 0; at+len(wanted) <= len(lines); at++ {
			if (!atEnd || at+len(wanted) == len(lines)) && slices.EqualFunc(lines[at:at+len(wanted)], wanted, same) {
				return at
			}
		}
	}
	return -1
}
