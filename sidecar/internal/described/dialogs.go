package described

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

var errUnknownDialog = errors.New("the agent's description does not say how to give that answer at the screen " +
	"that it shows, so no key was pressed; attach, and answer there")

// dialogs reads and answers the questions that a description's rules recognise.
type dialogs struct {
	rules    *screenRules
	terminal agent.Terminal
}

// Question is [agent.Controls.Question]. At a screen that no rule knows, it has no options.
func (d dialogs) Question() question.Question {
	return agent.Look(d.terminal, d.rules.dialog).question()
}

func (s shownDialog) question() question.Question {
	if s.rule == nil {
		return question.Question{}
	}
	// Nothing says that the screen has room for all of a command.
	asked := question.Question{
		Type: cmp.Or(question.Type(s.rule.Type), question.Permission), Text: cmp.Or(s.text, s.command),
		Command: s.command, Truncated: s.command != "",
	}
	for _, option := range s.options() {
		asked.Options = append(asked.Options, option.Option)
	}
	labels, _ := s.list()
	asked.FreeText = slices.ContainsFunc(labels, s.takesWords)
	return asked
}

func (s shownDialog) takesWords(label string) bool {
	return s.rule.OwnWords != "" && strings.HasPrefix(label, s.rule.OwnWords)
}

// An option is picked with its keys, or if it has none from the dialog's list.
type option struct {
	question.Option
	keys string
}

func (s shownDialog) options() (options []option) {
	labels, _ := s.list()
	for _, label := range labels {
		if !s.takesWords(label) {
			options = append(options, option{Option: question.Option{Label: label, Kind: question.Choice}})
		}
	}
	if s.rule.Allow != "" {
		options = append(options, option{question.Option{Label: "Allow", Kind: question.Once}, s.rule.Allow})
	}
	if label := strings.Join(strings.Fields(s.always), " "); s.rule.Always != "" && label != "" {
		options = append(options, option{question.Option{Label: label, Kind: question.Always}, s.rule.Always})
	}
	if s.rule.Deny != "" && len(labels) == 0 { // The word "deny" declines a list.
		options = append(options, option{question.Option{Label: "Deny", Kind: question.Deny}, s.rule.Deny})
	}
	return options
}

// list returns the labels of the dialog's choices, and the index of the one at the pointer, or -1.
func (s shownDialog) list() (labels []string, pointer int) {
	pointer = -1
	if s.rule == nil || !s.rule.choice.given() {
		return nil, pointer
	}
	choice := s.rule.choice
	for i, match := range choice.FindAllStringSubmatch(s.choices, -1) {
		labels = append(labels, withoutFrame(match[choice.SubexpIndex("label")]))
		if match[choice.SubexpIndex("pointer")] != "" {
			pointer = i
		}
	}
	return labels, pointer
}

// Answer is [agent.Controls.Answer].
func (d dialogs) Answer(ctx context.Context, asked question.Question, reply question.Reply) error {
	shown := agent.Look(d.terminal, d.rules.dialog)
	switch {
	case !shown.question().Same(asked):
		return question.ErrChanged
	case shown.rule == nil, reply.Deny && shown.rule.Deny == "":
		return errUnknownDialog
	}
	var picked option
	if reply.Deny {
		picked.keys = shown.rule.Deny
	} else if len(reply.Picks) > 0 {
		picked = shown.options()[reply.Picks[0]]
	}
	if picked.keys != "" {
		return pressWhile(ctx, d.terminal, picked.keys, func() bool { return d.Question().Same(asked) })
	}
	labels, _ := shown.list()
	if len(reply.Picks) > 0 {
		return d.choose(ctx, shown, slices.Index(labels, picked.Label), "")
	}
	if err := agent.CheckRunes(reply.Text, unicode.IsControl); err != nil || strings.Contains(reply.Text, "\n") {
		return cmp.Or(err, errors.New("the agent takes an answer of one line only"))
	}
	return d.choose(ctx, shown, slices.IndexFunc(labels, shown.takesWords), reply.Text)
}

// choose moves the pointer to a choice, types any words there, and presses Enter.
func (d dialogs) choose(ctx context.Context, asked shownDialog, target int, words string) error {
	isAsked := func(now shownDialog) bool { return now.rule == asked.rule && now.text == asked.text }
	labels, at := asked.list()
	for steps := len(labels); at != target; steps-- {
		key, before := "Down", at
		if at > target {
			key = "Up"
		}
		if at < 0 || steps == 0 {
			return errors.New("the dialog's pointer does not stop at that option; attach, and answer there")
		}
		if err := agent.Press(ctx, d.terminal, key); err != nil {
			return err
		}
		if !agent.Sees(ctx, d.terminal, showTimeout, func(s *screen.Screen) bool {
			now := d.rules.dialog(s)
			_, at = now.list()
			return isAsked(now) && at >= 0 && at != before
		}) {
			return question.ErrChanged
		}
	}
	if words != "" {
		before := agent.Look(d.terminal, d.rules.dialog)
		if err := d.terminal.Type(ctx, draft.Paste(words)); err != nil {
			return err
		}
		if !agent.Sees(ctx, d.terminal, showTimeout, func(s *screen.Screen) bool {
			now := d.rules.dialog(s)
			return isAsked(now) && now.choices != before.choices
		}) {
			return question.ErrChanged
		}
	}
	last := agent.Look(d.terminal, d.rules.dialog)
	if err := agent.Press(ctx, d.terminal, "Enter"); err != nil {
		return err
	}
	// With words in it the dialog reads like another, so it must have gone before the next reading.
	agent.Sees(ctx, d.terminal, showTimeout, func(s *screen.Screen) bool { return d.rules.dialog(s) != last })
	return nil
}

// keyPause separates two keys. An agent may take two that come together for one, as with Escape.
const keyPause = 150 * time.Millisecond

// press types keys that have spaces between them, one at a time.
func press(ctx context.Context, terminal agent.Terminal, keys string) error {
	return pressWhile(ctx, terminal, keys, func() bool { return true })
}

// pressWhile is press, but returns [question.ErrChanged] if holds is false before a key.
func pressWhile(ctx context.Context, terminal agent.Terminal, keys string, holds func() bool) error {
	for i, key := range strings.Fields(keys) {
		if i > 0 {
			if err := wait.Sleep(ctx, keyPause); err != nil {
				return err
			}
		}
		if !holds() {
			return question.ErrChanged
		}
		if err := agent.Press(ctx, terminal, key); err != nil {
			return err
		}
	}
	return nil
}
