package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// A rewind is an undo or a redo, worked out and not yet made.
type rewind struct {
	// turns is those that go, or come back.
	turns []sidecar.PastTurn
	// revert names what is to be taken back in the working folder.
	revert []string
	// commit returns the conversation to go on with, and the lineage after.
	// files is the name under which the folder's change will be recorded.
	commit func(files string) (launchspec.Conversation, records.Lineage, error)
	// made is set if commit makes a conversation that nobody has run.
	made bool
	// returnTo is the folder that the agent has left in the turns that go, if any.
	returnTo string
}

func (s *server) undo(ctx context.Context, c caller, target records.Record, request api.Undo) (api.Rewound, error) {
	n := cmp.Or(request.Turns, 1)
	if n < 0 {
		return api.Rewound{}, api.Errorf(api.Invalid, "the number of turns must be at least 1")
	}
	if !request.Files && len(request.Paths)+len(request.Keep) > 0 {
		return api.Rewound{}, api.Errorf(api.Invalid, "paths to revert or to keep go with files")
	}
	return s.rewind(ctx, c, target, "undo", request, func(m *move, past machine.Past, transcript sidecar.Transcript) (rewind, error) {
		turns := transcript.Turns()
		keep := len(turns) - n
		if keep < 0 {
			return rewind{}, fmt.Errorf("its conversation has %s", count(len(turns), "turn"))
		}
		if err := past.CanCut(transcript, keep); err != nil {
			return rewind{}, err
		}
		r := rewind{turns: turns[keep:], made: true, returnTo: turns[keep].ReturnTo}
		if request.Files {
			r.revert = past.Checkpointed(r.turns...)
		}
		r.commit = func(files string) (launchspec.Conversation, records.Lineage, error) {
			cut, err := transcript.Cut(keep)
			return cut, m.record.Lineage.Undoing(records.Undone{From: m.record.Status.Conversation, Kept: keep, Files: files}, m.record.Dir), err
		}
		return r, nil
	})
}

func (s *server) redo(ctx context.Context, c caller, target records.Record, request api.Redo) (api.Rewound, error) {
	options := api.Undo{Origin: request.Origin, Force: request.Force, DryRun: request.DryRun}
	return s.rewind(ctx, c, target, "redo", options, func(m *move, past machine.Past, transcript sidecar.Transcript) (rewind, error) {
		lineage := m.record.Lineage
		if len(lineage.Undone) == 0 {
			return rewind{}, errors.New("nothing was undone")
		}
		undone := lineage.Undone[0]
		for _, other := range s.panes.live() {
			if other.Status.Conversation.ID == undone.From.ID {
				return rewind{}, fmt.Errorf("what was undone is running in %s", other.Pane)
			}
		}
		original, err := past.Read(sidecar.Status{State: sidecar.Exited, Conversation: undone.From})
		if err != nil {
			return rewind{}, err
		}
		now, then := transcript.Turns(), original.Turns()
		if len(now) != undone.Kept || sharedTurns(now, then) != undone.Kept {
			return rewind{}, fmt.Errorf(`the conversation has gone on since the undo; "berth resume %s" opens what was undone in a pane of its own`, undone.From.ID)
		}
		r := rewind{turns: then[undone.Kept:]}
		if undone.Files != "" {
			r.revert = []string{undone.Files}
		}
		r.commit = func(string) (launchspec.Conversation, records.Lineage, error) {
			lineage.Undone, undone.From.Mode = lineage.Undone[1:], m.record.Status.Conversation.Mode
			return undone.From, lineage, nil
		}
		return r, nil
	})
}

// rewind works an undo or a redo out twice: first while the agent runs, so that
// a refusal touches nothing, and again once it has ended and written its last.
func (s *server) rewind(ctx context.Context, c caller, target records.Record, path string, request api.Undo,
	workOut func(*move, machine.Past, sidecar.Transcript) (rewind, error),
) (result api.Rewound, err error) {
	m, err := s.begin(ctx, c, target.Pane, request.Origin)
	if err != nil {
		return result, err
	}
	defer m.done()
	past, err := m.past()
	if err != nil {
		return result, err
	}
	var r rewind
	var revert sidecar.Revert
	asked := sidecar.RevertRequest{Pane: target.Pane, Only: request.Paths, Keep: request.Keep, Cwd: typedIn(c, target, request.Origin)}
	look := func() error {
		transcript, err := past.Read(m.record.Status)
		if err == nil {
			r, err = workOut(m, past, transcript)
		}
		if err == nil && len(r.revert) > 0 {
			asked.Names = r.revert
			revert, err = past.PlanRevert(m.ctx, asked)
		}
		result = api.Rewound{
			Launched: api.Launched{Pane: s.view(c, m.record), Existing: true}, Plan: planName(r, revert),
			Changes: revert.Changes, Risks: revert.Risks, Left: revert.Left, Others: revert.Others,
		}
		if err == nil && !request.DryRun {
			err = checkAgreed(path, request, result)
		}
		for _, turn := range r.turns {
			result.Prompts = append(result.Prompts, turn.Prompt)
		}
		return err
	}
	if err := inOrder(m.busy, look); err != nil || request.DryRun {
		return result, err
	}
	if err := inOrder(func() error { return m.rehearse(m.record) }, m.halt, look); err != nil {
		return result, m.back(err)
	}
	result.Launched, result.Copies, err = m.apply(path, past, r, revert)
	if err == nil && len(revert.Risks) > 0 && result.Copies != "" {
		result.Warnings = append(result.Warnings, "copies of the files as they were are in "+result.Copies)
	}
	return result, err
}

// planName is the same for two rewinds only if they do the same to the same turns and files.
func planName(r rewind, revert sidecar.Revert) string {
	sum := sha256.New()
	for _, turn := range r.turns {
		fmt.Fprintln(sum, turn.IDs[0])
	}
	fmt.Fprintln(sum, revert.Digest, revert.Risks)
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// checkAgreed refuses a rewind that does more than the request allows.
func checkAgreed(path string, request api.Undo, planned api.Rewound) error {
	switch {
	case request.Plan != "" && request.Plan != planned.Plan:
		return errors.New("the conversation or the files have changed since the plan was shown; try again")
	case len(planned.Risks) == 0 || request.Force:
		return nil
	}
	advice := "with --force it goes ahead, and keeps copies of what it overwrites"
	if path == "undo" {
		advice += `; "--keep PATH" spares a file`
	}
	return fmt.Errorf("this is at stake:\n  %s\n%s", strings.Join(planned.Risks, "\n  "), advice)
}

// apply makes a rewind in a halted pane, or else leaves all as it was. It also returns
// the folder of the copies that it kept.
func (m *move) apply(path string, past machine.Past, r rewind, revert sidecar.Revert) (launched api.Launched, copies string, err error) {
	files := ""
	if len(revert.Changes) > 0 {
		files = path + "-" + rand.Text()
	}
	next := m.backIn(r.returnTo)
	conversation, lineage, err := r.commit(files)
	if err != nil {
		return launched, "", m.back(err)
	}
	var made launchspec.Conversation
	if next.Lineage = lineage; r.made {
		made = conversation
	}
	git, _ := sidecar.LookPath("git", m.from.Environ, next.Dir)
	err = m.intend(func(intent *records.Move) { intent.Made, intent.Files, intent.Git = made, files, git })
	if err == nil && files != "" {
		copies, err = past.Apply(m.ctx, revert, files, sidecar.Cause(path))
	}
	if err == nil {
		launched, err = m.relaunch(path, next, conversation, path+" of "+count(len(r.turns), "turn"))
	}
	if err == nil {
		return launched, copies, nil
	}
	if files != "" {
		err = errors.Join(err, past.RollBack(m.ctx, files, next.Pane))
	}
	past.Discard(made)
	return launched, "", m.back(err)
}

// inOrder runs the steps up to the first that fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// sharedTurns counts the turns that two conversations open with alike.
func sharedTurns(a, b []sidecar.PastTurn) (n int) {
	for n < min(len(a), len(b)) && a[n].IDs[0] == b[n].IDs[0] {
		n++
	}
	return n
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
