package codex

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/question"
)

// The starts of the titles of dialogs that are more than a text with options.
const (
	runsCommand = "Would you like to run the following command?"
	makesEdits  = "Would you like to make the following edits?"
	grantsMore  = "Would you like to grant these permissions?"
	offersPlan  = "Implement this plan?"
	modelAsks   = "Question "
	serverAsks  = "Field "
)

const (
	// prefixRule is followed by the start of a command, of which a small screen shows only part. So that
	// the label is the same on any screen, it is ruleLabel, and the command goes in the description.
	prefixRule = "Yes, and don't ask again for commands that start with"
	ruleLabel  = "Yes, and don't ask again for such commands"
	// outOfView is the label of an option that is not known, and that the screen has no room for.
	outOfView = "(out of view)"
)

// A kind is what berth knows of one of Codex's dialogs.
type kind struct {
	// starts is the start of its title.
	starts string
	about  question.Type
	// menus has the lists of options that it may have, the most usual first. An option that
	// is in none of them is only a choice.
	menus []menu
	traits
}

type traits int

const (
	// fixedKeys is for a dialog that takes Up, Down, Enter and Esc, whatever the key bindings say.
	fixedKeys traits = 1 << iota
	// turnGoesOn is for one at which Esc cancels only the call.
	turnGoesOn
	// escapeAccepts is for one at which Esc does what Enter does. Its last option refuses.
	escapeAccepts
	// atLimit is for one about a usage limit.
	atLimit
)

func (k kind) has(trait traits) bool { return k.traits&trait != 0 }
func (k kind) known() bool           { return k.starts != "" || k.traits != 0 }
func (k kind) isForm() bool          { return k.starts == modelAsks || k.starts == serverAsks }
func (k kind) followsTurn() bool     { return k.starts == offersPlan || k.has(atLimit) }

type menu []question.Option

func once(label string) question.Option { return question.Option{Label: label, Kind: question.Once} }
func always(label string) question.Option {
	return question.Option{Label: label, Kind: question.Always}
}
func deny(label string) question.Option { return question.Option{Label: label, Kind: question.Deny} }
func choice(label string) question.Option {
	return question.Option{Label: label, Kind: question.Choice}
}

// forever is an option that goes beyond the session, beside one that does not.
func forever(label string) question.Option {
	return question.Option{Label: label, Kind: question.Always, Drastic: true}
}

var signIn = kind{traits: fixedKeys}

// kinds returns the dialogs that are known by their titles.
func kinds() []kind {
	proceed, stop := once("Yes, proceed"), deny("No, and tell Codex what to do differently")
	justOnce, host := once("Yes, just this once"), always("Yes, and allow this host for this conversation")
	allow, session, cancel := once("Allow"), always("Allow for this session"), deny("Cancel")
	declines := menu{deny("Decline and continue"), deny("Cancel this request")}
	ownerAsked := []menu{{choice("Yes"), deny("No (default)")}}
	return []kind{
		{runsCommand, question.Permission, []menu{
			{proceed, always(ruleLabel), stop}, {proceed, stop},
			{proceed, always("Yes, and don't ask again for this command in this session"), stop},
			{proceed, always("Yes, and allow these permissions for this session"), stop},
		}, 0},
		{"Would you like to send input to ", question.Permission, []menu{{proceed, stop}}, 0},
		{makesEdits, question.Permission, []menu{
			{proceed, always("Yes, and don't ask again for these files"), stop},
		}, 0},
		{"Do you want to approve network access ", question.Permission, []menu{
			{justOnce, host, forever("Yes, and allow this host in the future"), stop}, {justOnce, host, stop},
		}, 0},
		{grantsMore, question.Permission, []menu{{
			once("Yes, grant these permissions for this turn"),
			choice("Yes, grant for this turn with strict auto review"),
			always("Yes, grant these permissions for this session"), deny("No, continue without permissions"),
		}}, turnGoesOn},
		{serverAsks, question.Permission, []menu{
			{allow, session, forever("Always allow"), cancel}, {allow, session, cancel}, {allow, cancel},
			{allow, deny("Deny"), cancel},
		}, fixedKeys | turnGoesOn},
		{"Codex cannot display this form ", question.Form, []menu{
			append(menu{choice("Accept without optional fields")}, declines...), declines,
		}, turnGoesOn},
		{"Action required", question.Form, nil, turnGoesOn},
		{"Finish in Browser", question.Form, nil, turnGoesOn},
		{modelAsks, question.Form, nil, fixedKeys},
		{"Submit with unanswered questions?", question.Form, nil, fixedKeys},
		{offersPlan, question.Plan, []menu{{
			once("Yes, implement this plan"), choice("Yes, clear context and implement"),
			deny("No, stay in Plan mode"),
		}}, 0},
		{"Approaching rate limits", question.Dialog, []menu{{deny("Keep current model")}}, atLimit},
		{"Usage limit reached", question.Dialog, ownerAsked, atLimit},
		{"You've reached your workspace credit limit", question.Dialog, ownerAsked, atLimit},
		{"Folder access", question.Trust, []menu{
			{once("Trust and continue"), deny("Back to Agent Command Center")},
		}, fixedKeys},
		{"Hooks need review", question.Dialog, []menu{{
			choice("Review hooks"), always("Trust all and continue"),
			deny("Continue without trusting (hooks won't run)"),
		}}, 0},
		{"Update available", question.Dialog, []menu{{deny("Skip")}}, fixedKeys},
	}
}

// kindByOptions is for a dialog without a known title. That of the offer of a new model comes from the provider.
func kindByOptions(rows []question.Option) kind {
	if upgrade := (menu{choice("Try new model"), deny("Use existing model")}); upgrade.fits(rows, true) {
		return kind{menus: []menu{upgrade}, traits: fixedKeys | escapeAccepts}
	}
	// An older Codex asks this in place of a form that it cannot show, under the server's name.
	fallback := menu{
		choice("Yes, provide the requested info"), deny("No, but continue without it"), deny("Cancel this request"),
	}
	if fallback.fits(rows, true) {
		return kind{about: question.Form, menus: []menu{fallback}, traits: turnGoesOn}
	}
	return kind{}
}

// menu returns the known menu of which the dialog shows a part or all, or nil.
func (d dialog) menu() menu {
	for _, known := range d.menus {
		if len(d.rows) > 0 && known.fits(d.rows, d.isForm()) {
			return known
		}
	}
	return nil
}

// knownLabel returns the label that the dialog's menu has for an option, or "".
func (d dialog) knownLabel(option int) string {
	if known := d.menu(); option < len(known) {
		return known[option].Label
	}
	return ""
}

// options returns all of a dialog's options. Its menu stands in for those that are clipped or out of view.
func (d dialog) options() (options []question.Option, whole bool) {
	options = slices.Clone(d.menu())
	if options != nil {
		for i, row := range d.rows {
			options[i].Description = plain(row).Description
		}
		return options, true
	}
	known := slices.Concat(d.menus...)
	for _, row := range d.rows {
		option := choice(cmp.Or(row.Label, outOfView))
		if i := slices.IndexFunc(known, func(o question.Option) bool { return o.Label == plain(row).Label }); i >= 0 {
			option, row = known[i], plain(row)
		}
		option.Description = row.Description
		options = append(options, option)
	}
	return options, d.inView() == len(d.rows) && !strings.HasPrefix(d.footer, "↓")
}

// fits reports whether the rows are a view of this menu. If they are not counted, more may follow.
func (m menu) fits(rows []question.Option, counted bool) bool {
	if len(rows) > len(m) || counted && len(rows) < len(m) {
		return false
	}
	last := lastIndex(rows, func(row question.Option) bool { return row.Label != "" })
	for i, row := range rows {
		known, shown := squeeze(m[i].Label), squeeze(plain(row).Label)
		isStart := strings.HasPrefix(known, shown) ||
			m[i].Label == ruleLabel && strings.HasPrefix(squeeze(prefixRule), shown)
		if shown != "" && shown != known && (i < last || !isStart) {
			return false
		}
	}
	return true
}

// plain returns a row as a menu has it, without the key that picks it.
func plain(row question.Option) question.Option {
	row.Label = regexp.MustCompile(` \((\w+ ?\+ ?)*[^\s()]{1,6}\)$`).ReplaceAllString(row.Label, "")
	if start, found := strings.CutPrefix(flatten(row.Label+" "+row.Description), prefixRule); found {
		row.Label, row.Description = ruleLabel, "Those that start with"+start
		if strings.Count(start, "`") < 2 {
			row.Description += "…"
		}
	}
	return row
}
