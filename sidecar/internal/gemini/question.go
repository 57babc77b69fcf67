package gemini

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/question"
)

const savedRules = " ~/.gemini/policies/auto-saved.toml"

// ownOptions are the options that berth knows. The word "always" picks the one that lasts for the session.
var ownOptions = []question.Option{
	{Label: "Allow once", Kind: question.Once},
	{Label: "Allow for this session", Kind: question.Always},
	{Label: "Allow tool for this session", Kind: question.Always},
	{Label: "Allow all server tools for this session", Kind: question.Always, Drastic: true},
	{Label: "Allow for all future sessions" + savedRules, Kind: question.Always, Drastic: true},
	{Label: "Allow for this file in all future sessions" + savedRules, Kind: question.Always, Drastic: true},
	{Label: "Allow this command for all future sessions" + savedRules, Kind: question.Always, Drastic: true},
	{Label: "Allow tool for all future sessions" + savedRules, Kind: question.Always, Drastic: true},
	{Label: "Modify with external editor", Kind: question.Choice},
	{Label: "No, suggest changes (esc)", Kind: question.Deny},
	{Label: "Don't trust", Kind: question.Deny},
	{Label: "Stop", Kind: question.Deny},
}

// planOptions come before the field for feedback. A small pane shows only some of them.
var planOptions = []question.Option{
	{Label: "Yes, automatically accept edits", Kind: question.Always},
	{Label: "Yes, manually accept edits", Kind: question.Once},
}

var planEnd = regexp.MustCompile(`^(▲|[● ] 1\.  Yes)`)

// A reading is a dialog, with what it asks and the request that it is about, if that is known.
type reading struct {
	question.Question
	dialog  dialog
	place   string
	request *request
}

func (t *tui) Question() question.Question { return t.readNow().Question }

// readNow returns the dialog that shows, once it has been steady for long enough to be reported.
func (t *tui) readNow() reading {
	frame := agent.Look(t.terminal, readView).frame
	t.mu.Lock()
	defer t.mu.Unlock()
	if now := t.read(frame); now.Same(t.asked) {
		return now
	}
	return reading{}
}

// read returns what the dialog in a frame asks. The caller must hold mu.
func (t *tui) read(frame string) (r reading) {
	if frame == "" {
		return r
	}
	d := parseDialog(frame)
	found := t.requests.find(d)
	r.dialog, r.Question = d, d.shows(found)
	r.place = d.place
	if len(found) == 1 {
		r.request, r.Question = found[0], found[0].asks
		r.Detail = strings.TrimSpace(r.Detail + "\n" + d.warnings())
		r.Key, r.place = fmt.Sprint(r.request.serial, " "), r.request.place
	}
	r.Key += r.place
	r.Options = d.options(t.dir)
	switch {
	case d.kind == formDialog && r.request != nil:
		r.Question = r.request.form(r.Key).Current()
	case d.kind == formDialog:
		r.Type = question.Form
	case d.kind == planDialog:
		r.Type, r.Text, r.Options, r.TakesReason = question.Plan, "Ready to start implementation?", planOptions, true
	case slices.Contains(d.labels, "Allow once"):
		r.Type = question.Permission
	case slices.Contains(d.labels, "Don't trust"):
		r.Type, r.Text = question.Trust, "Do you trust the files in this folder?"
		if t.asked.Type == question.Trust { // Its id must hold in a pane of another size, which hides other rows.
			r.Detail, r.Truncated = t.asked.Detail, t.asked.Truncated
		}
	case slices.Contains(d.labels, "Sign in with Google"): // A low pane leaves its question out.
		r.Type, r.Text = question.Dialog, "How would you like to authenticate for this project?"
		r.Detail, r.Truncated = "", false
	default:
		r.Type = question.Dialog
	}
	return r
}

// shows returns what the screen alone says is asked, and then each of the calls that it may be about.
func (d dialog) shows(candidates []*request) (q question.Question) {
	q.Truncated = !d.whole || slices.ContainsFunc(d.rows, func(row string) bool {
		return hiddenRow.MatchString(row) || strings.HasSuffix(row, "…")
	})
	paragraphs := d.paragraphs()
	switch {
	case len(paragraphs) == 0:
	case d.kind == "" && len(d.labels) == 0: // Its other rows may have a field with the person's API key.
		q.Text, _, _ = strings.Cut(paragraphs[0], frameTop)
		if !d.whole || d.twoLists {
			q.Text = "Gemini shows a dialog"
		}
	case d.kind == "" && !slices.Contains(d.labels, "Allow once"):
		q.Text, q.Detail = cmp.Or(d.limit(), paragraphs[0]), strings.Join(paragraphs[1:], "\n")
	case d.kind == formDialog: // Its other rows change as the person picks.
		q.Text, q.Truncated = "Answer Questions", true
	case d.kind == planDialog:
		end := slices.IndexFunc(d.rows, planEnd.MatchString)
		q.Plan, q.Truncated = strings.TrimSpace(strings.Join(d.rows[:max(end, 0)], "\n")), true
	default: // A low pane may leave out the whole command, without a mark.
		q.Text, q.Detail, q.Truncated = oneLine(d.rows[0]), strings.Join(d.rows[1:], "\n"), true
	}
	q.Text = strings.TrimPrefix(q.Text, "? ")
	for _, r := range candidates {
		q.Detail += "\nIt may be:\n" + cmp.Or(r.asks.Command, r.asks.Diff, r.asks.Detail, r.words)
	}
	return q
}

// options returns the dialog's options, with the whole label of each one that a narrow pane has shortened.
func (d dialog) options(dir string) (options []question.Option) {
	parent, folder := filepath.Split(fspath.Real(dir))
	known := slices.Concat(ownOptions, []question.Option{
		{Label: "Trust folder (" + folder + ")", Kind: question.Once},
		{Label: "Trust parent folder (" + filepath.Base(parent) + ")", Kind: question.Always, Drastic: true},
	})
	for _, label := range d.labels {
		start, cut := strings.CutSuffix(label, "…")
		fitting := slices.DeleteFunc(slices.Clone(known), func(o question.Option) bool {
			return o.Label != label && (!cut || !strings.HasPrefix(o.Label, start))
		})
		option := question.Option{Label: label, Kind: question.Choice}
		if len(fitting) == 1 {
			option = fitting[0]
		} else if strings.HasPrefix(label, "Trust folder (") { // Gemini has gone into a worktree of its own.
			option.Kind = question.Once
		}
		option.Label = strings.TrimSuffix(option.Label, savedRules)
		if d.kind == editDialog && option.Kind == question.Always && !option.Drastic {
			option.Description = "Accepts all edits from now on"
		}
		options = append(options, option)
	}
	return options
}

// line says in a few words what is asked.
func (r reading) line() string {
	if r.Command != "" {
		return "Shell: " + r.Command
	}
	return r.Heading()
}
