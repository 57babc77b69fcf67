package claude

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
)

// What Claude's status reports say. longReport stands for a call that it cannot name in a line.
const (
	planReport   = "approve plan"
	trustReport  = "trust this folder"
	longReport   = "permission prompt"
	dialogReport = "dialog open"
)

// The labels that berth acts on.
const (
	trustLabel = "Yes, I trust this folder"
	// denyLabel gets a field for the reason at Tab, and changePlanLabel is such a field.
	denyLabel, changePlanLabel = "No", "Tell Claude what to change"
	plainDenyLabel             = "No, and tell Claude what to do differently"
	ownAnswerLabel             = "Type something"
)

var (
	// onceLabel matches the options that allow what is asked and no more. After a plan,
	// those are the ones that go on asking before each edit.
	onceLabel = lazyPattern(`^(Yes|Yes, (run it|proceed|enter plan mode|I trust this folder|manually approve edits` +
		`|but ask again next time|and switch to default \(ask each time\) for this session))$`)
	ruleLabel    = lazyPattern(`^Yes, (and )?(don.t ask again|allow|always allow) `)
	editsLabel   = lazyPattern(`^Yes, (auto-accept|and switch to accept) edits`)
	drasticLabel = lazyPattern(`^Yes, (clear context|and (switch to|use auto mode|bypass|keep allowing any))`)
	denyingLabel = lazyPattern(`^(No($|[ ,])|Cancel$|` + changePlanLabel + `)`)
	// emptyField matches a Yes or No at which the person has pressed Tab, and typed nothing.
	emptyField = lazyPattern(`^(Yes|No), ?(?:and )?tell Cl(?:aude what to do (?:next|differently)|[a-z ]*…)$`)
	// keyHint matches a choice in a dialog that has no list.
	keyHint = lazyPattern(`(?m)(?:^|· )(Enter|shift\+Tab)\s+to\s+([^·]+)`)
)

// A reading is a question, and the dialog that asks it.
type reading struct {
	question.Question
	dialog
	// asking names one showing of a dialog, with all the parts of its form.
	asking struct{ reports, place int }
	// first is the number of the row that has the first option, and field that of the row for the person's own words.
	first, field int
	// keys has the key for each option of a dialog that has no list.
	keys []string
	// elicits is set if it is an MCP server that asks.
	elicits bool
}

func (t *tui) Question() question.Question { return agent.Look(t.terminal, t.read).Question }

// read joins what the screen, the last report and the hooks tell.
func (t *tui) read(s *screen.Screen) reading {
	r := reading{dialog: readDialog(s), first: 1}
	if len(r.rows) > 0 {
		r.first = r.rows[0].number
	}
	t.mu.Lock()
	r.complete(t.shown)
	t.shown = r.dialog
	report := t.report
	r.asking.reports, r.asking.place = t.reports, r.place
	t.mu.Unlock()
	// A permission and a form have two options at least. An earlier prompt has a pointer too, but is no list.
	if report.Kind != "" && len(r.rows) == 1 && !r.scrolls && r.first == 1 {
		r.rows = nil
	}
	hooked := true
	switch {
	case report.State != "blocked":
		return reading{}
	case strings.HasPrefix(report.Message, elicitationReport):
		r.Question, r.elicits = t.elicitations.question(r.dialog), true
	case report.Kind == "permission":
		hooked = r.readPermission(report.Message, &t.calls)
	case report.Kind == "question" && !r.reviews():
		hooked = r.readForm(&t.calls)
	default:
		r.readOwnDialog(report)
	}
	if !hooked && t.calls.hookIsDue() {
		r.Question = question.Question{}
	}
	r.Key = fmt.Sprint(r.asking, r.Key)
	return r
}

func (r *reading) readPermission(report string, calls *openCalls) (hooked bool) {
	r.Question, hooked = calls.permissionFor(report, r.dialog)
	if !hooked {
		r.Type, r.Text, r.Detail = question.Permission, report, strings.Join(r.text, "\n")
		r.Truncated = r.partial || strings.Contains(r.Detail, "…")
	}
	switch report {
	case planReport:
		r.Type = question.Plan
	case trustReport:
		r.Type = question.Trust
	}
	r.Truncated = r.Truncated || r.scrolls || r.first > 1
	for _, row := range r.rows {
		r.Options = append(r.Options, r.permissionOption(row))
	}
	hasRule := slices.ContainsFunc(r.Labels(), ruleLabel().MatchString)
	for i, option := range r.Options {
		r.Options[i].Drastic = option.Drastic || hasRule && editsLabel().MatchString(option.Label)
	}
	r.TakesReason = r.reasonRow() > 0
	return hooked
}

// isEmptyField reports whether the row with that number is a field that has only its hint. A plain
// option may have the same words as the hint of a No, but never the cursor among them.
func (d *dialog) isEmptyField(number int) bool {
	label := d.row(number).text()
	if label == plainDenyLabel {
		return number == d.at && strings.HasSuffix(strings.TrimSpace(d.beforeCursor), denyLabel+",")
	}
	return emptyField().MatchString(label)
}

// permissionOption gives a kind only to a label that it knows.
func (d *dialog) permissionOption(r row) question.Option {
	o := question.Option{Label: r.text(), Kind: question.Choice}
	if d.isEmptyField(r.number) {
		o.Label, _, _ = strings.Cut(o.Label, ",")
	}
	switch label := o.Label; {
	case onceLabel().MatchString(label):
		o.Kind = question.Once
	case ruleLabel().MatchString(label), editsLabel().MatchString(label):
		o.Kind = question.Always
	case drasticLabel().MatchString(label):
		o.Kind, o.Drastic = question.Always, true
		o.Label, o.Description, _ = strings.Cut(label, " · ")
	case strings.HasPrefix(label, changePlanLabel):
		o.Kind, o.Label = question.Deny, changePlanLabel
	case denyingLabel().MatchString(label):
		o.Kind = question.Deny
	}
	return o
}

// reasonRow returns the number of the row that takes the reason for a denial, or 0.
func (r *reading) reasonRow() int {
	label := denyLabel
	if r.Type == question.Plan {
		label = changePlanLabel
	}
	if i := slices.Index(r.Labels(), label); i >= 0 {
		return r.first + i
	}
	return 0
}

// readForm reads a question of the model's.
func (r *reading) readForm(calls *openCalls) (hooked bool) {
	if len(r.rows) == 0 {
		return false
	}
	r.Question, hooked = calls.formFor(r.dialog)
	if hooked {
		r.first, r.FreeText = 1, !r.previews
	} else {
		r.Question = question.Question{
			Type: question.Form, Text: strings.Join(r.text, " "), Truncated: r.partial, Multiple: r.boxes,
			FreeText: !r.previews && !r.scrolls,
		}
		r.Options = choicesIn(r.rows)
		if r.FreeText {
			r.Options = r.Options[:len(r.Options)-1]
		}
	}
	if r.FreeText {
		r.field = r.first + len(r.Options)
	}
	return hooked
}

func choicesIn(rows []row) (options []question.Option) {
	for _, row := range rows {
		label, description := row.split()
		options = append(options, question.Option{Label: label, Kind: question.Choice, Description: description})
	}
	return options
}

// readOwnDialog reads any other dialog. Nothing in it is known to hold only once, so "allow" picks nothing.
func (r *reading) readOwnDialog(report agent.Report) {
	r.Type, r.Text, r.Truncated, r.Multiple = question.Dialog, cmp.Or(r.title(), report.Message), r.partial, r.boxes
	r.Detail = strings.Join(r.text[r.titleLines:], "\n")
	if report.Kind == "question" {
		r.Type = question.Form
	}
	for _, row := range r.rows {
		option := question.Option{Label: row.text(), Kind: question.Choice}
		if !r.boxes && denyingLabel().MatchString(option.Label) {
			option.Kind = question.Deny
		}
		r.Options = append(r.Options, option)
	}
	if len(r.rows) > 0 {
		return
	}
	r.Truncated = r.partial || !strings.Contains(r.Detail, "Esc") // Its last line names the keys.
	for _, hint := range keyHint().FindAllStringSubmatch(r.Detail, -1) {
		r.keys = append(r.keys, map[string]string{"Enter": "Enter", "shift+Tab": "BTab"}[hint[1]])
		r.Options = append(r.Options, question.Option{
			Label: strings.Join(strings.Fields(hint[2]), " "), Kind: question.Choice,
		})
	}
}

// followStart reports the dialogs that Claude shows before its input box. Of those, it reports only that about trust.
func (t *tui) followStart(ctx context.Context, leftOver agent.Report) {
	for report := range agent.Watch(ctx, t.terminal, leftOver, readStart) {
		t.mu.Lock()
		if ctx.Err() == nil {
			t.takeReport(report)
		}
		t.mu.Unlock()
	}
}

func readStart(s *screen.Screen) agent.Report {
	switch d := readDialog(s); {
	case slices.ContainsFunc(d.rows, func(r row) bool { return r.text() == trustLabel }):
		return agent.Report{State: "blocked", Kind: "permission", Message: trustReport}
	case strings.Contains(agent.Letters(s.Text(0)), "Typetosearch"):
		return agent.Report{} // The list of conversations to resume asks nothing.
	case len(d.rows) > 1:
		return agent.Report{State: "blocked", Message: cmp.Or(d.title(), dialogReport)}
	default:
		return agent.Report{}
	}
}
