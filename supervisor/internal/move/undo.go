package move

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
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/history"
	"github.com/berth/berth/supervisor/internal/joined"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// A rewind is an undo or a redo in progress.
type rewind struct {
	*move
	path    launch.Path
	request api.Undo

	// The rest is what plan has worked out. turns is those that go, or come back.
	transcript sidecar.Transcript
	turns      []sidecar.PastTurn
	revert     sidecar.Revert
	result     api.Rewound
}

// Undo takes back a pane's last turns, and with request.Files their changes to the folder.
func (mover *Mover) Undo(
	ctx context.Context, c access.Caller, target records.Record, request api.Undo,
) (api.Rewound, error) {
	if request.Turns < 0 {
		return api.Rewound{}, api.Errorf(api.Invalid, "the number of turns must be at least 1")
	}
	if !request.Files && len(request.Paths)+len(request.Keep) > 0 {
		return api.Rewound{}, api.Errorf(api.Invalid, "paths to revert or to keep go with files")
	}
	return mover.rewind(ctx, c, target.Pane, launch.Undo, request)
}

// Redo takes back a pane's last undo.
func (mover *Mover) Redo(
	ctx context.Context, c access.Caller, target records.Record, request api.Redo,
) (api.Rewound, error) {
	options := api.Undo{Origin: request.Origin, Force: request.Force, DryRun: request.DryRun}
	return mover.rewind(ctx, c, target.Pane, launch.Redo, options)
}

// rewind works an undo or a redo out twice: first while the agent runs, so that a
// refusal touches nothing, and again once the agent has ended and written all that it will.
func (mover *Mover) rewind(
	ctx context.Context, c access.Caller, pane string, path launch.Path, request api.Undo,
) (api.Rewound, error) {
	m, err := mover.beginWithPast(ctx, c, pane, request.Origin)
	if err != nil {
		return api.Rewound{}, err
	}
	defer m.end()
	r := &rewind{move: m, path: path, request: request}
	if err := m.run(prepare("check the agent", m.checkIdle), prepare("plan", r.plan)); err != nil || request.DryRun {
		return r.result, err
	}
	if r.isFilesOnly() {
		return r.changeOnlyFiles()
	}
	conversation := copyConversation(r.copyKeptTurns)
	if path == launch.Redo {
		conversation = prepare("return to the original", r.returnToOriginal)
	}
	err = m.run(
		prepare("rehearse the launch", func() error { return m.rehearse(m.record) }),
		halt(),
		prepare("plan again", r.plan),
		prepare("describe the launch", r.describeLaunch),
		conversation,
		revertFiles(&r.revert, sidecar.Cause(path), &r.result.Copies),
		startProgram(),
	)
	r.result.Launched = m.launched
	if len(r.revert.Risks) > 0 && r.result.Copies != "" {
		r.result.Warnings = append(r.result.Warnings, "copies of the files as they were are in "+r.result.Copies)
	}
	return r.result, err
}

// plan works out which turns go or come back, and what that does to the folder.
// Unless the request is a dry run, it refuses a plan that does more than the request allows.
func (r *rewind) plan() error {
	transcript, err := r.past.Read(r.record.Status)
	if err != nil {
		return err
	}
	// As it ends, an agent may delete a conversation that it cannot resume. The first reading then stands.
	if r.transcript.Rewind == nil || len(transcript.Turns) > 0 || r.record.Status.Conversation.Saved {
		r.transcript = transcript
	}
	files := sidecar.RevertRequest{
		Pane: r.record.Pane, Only: r.request.Paths, Keep: r.request.Keep, Cwd: r.site.TypedIn(r.request.Origin),
	}
	switch {
	case r.isFilesOnly():
		err = r.findTurnsOfFiles(&files)
	case r.path == launch.Redo:
		err = r.findUndoneTurns(&files)
	default:
		err = r.findLastTurns(&files)
	}
	if err == nil && len(files.Turns)+len(files.Names) > 0 {
		r.revert, err = r.past.PlanRevert(r.ctx, files)
	}
	if err != nil {
		return err
	}
	r.result = api.Rewound{
		Launched: api.Launched{Pane: view.Pane(r.Panes, r.site.From.Caller, r.record), Existing: true},
		Changes:  r.revert.Changes, Risks: r.revert.Risks, Left: r.revert.Left, Others: r.revert.Others,
		FilesOnly: r.isFilesOnly(),
	}
	for _, turn := range r.turns {
		r.result.Prompts = append(r.result.Prompts, turn.Prompt)
	}
	r.result.Plan = planName(r.turns, r.revert)
	return r.checkAgreed()
}

// planName is the same for two plans only if they do the same to the same turns and files.
func planName(turns []sidecar.PastTurn, revert sidecar.Revert) string {
	name := sha256.New()
	for _, turn := range turns {
		fmt.Fprintln(name, turn.IDs[0])
	}
	fmt.Fprintln(name, revert.Digest, revert.Risks)
	return hex.EncodeToString(name.Sum(nil)[:16])
}

// kept returns how many turns an undo leaves.
func (r *rewind) kept() int { return len(r.transcript.Turns) - cmp.Or(r.request.Turns, 1) }

// findLastTurns sets r.turns for an undo, and adds them to the files to revert if that was asked for.
func (r *rewind) findLastTurns(files *sidecar.RevertRequest) error {
	if r.kept() < 0 {
		return fmt.Errorf("its conversation has %s", history.CountTurns(len(r.transcript.Turns)))
	}
	r.turns = r.transcript.Turns[r.kept():]
	if r.request.Turns == 0 && r.transcript.Dropped.After(r.turns[0].At) {
		return fmt.Errorf(`its last prompt got no reply, and the agent has already dropped it; `+
			`"berth undo %s -n 1" takes back the turn before that`, r.record.Pane)
	}
	if r.request.Files {
		files.Turns = r.turns
	}
	return r.transcript.CanRewind(r.kept())
}

// findUndoneTurns sets r.turns for a redo, and adds the undo's own change to the files to revert.
func (r *rewind) findUndoneTurns(files *sidecar.RevertRequest) error {
	if len(r.record.Lineage.Undone) == 0 {
		return errors.New("nothing was undone")
	}
	undone := r.record.Lineage.Undone[0]
	for _, other := range r.Panes.Live() {
		if undone.From.Saved && other.Status.Conversation.ID == undone.From.ID {
			return fmt.Errorf("what was undone is running in %s", other.Pane)
		}
	}
	before := r.record
	before.Lineage.Earlier = undone.Earlier
	past, err := r.PastOf(r.ctx, r.site, before, before.Dir)
	if err != nil {
		return err
	}
	original, err := past.Read(joined.AtRest(r.conversationBefore(undone)))
	if err != nil {
		return err
	}
	now, then := r.transcript.Turns, original.Turns
	if len(now) != undone.Kept || history.SharedTurns(now, then) != undone.Kept {
		id := undone.From.ID
		if !undone.From.Saved && len(undone.Earlier) > 0 {
			id = undone.Earlier[len(undone.Earlier)-1].Conversation.ID
		}
		return fmt.Errorf(`the conversation has gone on since the undo; `+
			`"berth resume %s" opens what was undone in a pane of its own`, id)
	}
	r.turns = then[undone.Kept:]
	if undone.Files != "" {
		files.Names = []string{undone.Files}
	}
	return nil
}

// conversationBefore returns the conversation that a redo goes on with. If another agent has taken over since the
// undo, that one stays, and is told of the turns that come back.
func (r *rewind) conversationBefore(undone records.Undone) launchspec.Conversation {
	if undone.From.ID == "" {
		return r.record.Status.Conversation
	}
	return undone.From
}

func (r *rewind) checkAgreed() error {
	switch {
	case r.request.DryRun:
		return nil
	case r.request.Plan != "" && r.request.Plan != r.result.Plan:
		return errPlanChanged
	case len(r.revert.Risks) == 0 || r.request.Force:
		return nil
	case r.path == launch.Undo:
		return fmt.Errorf(`%w; "--keep PATH" spares a file`, atStake(r.revert.Risks))
	}
	return atStake(r.revert.Risks)
}

var errPlanChanged = errors.New("the conversation or the files have changed since the plan was shown; try again")

func atStake(risks []string) error {
	return fmt.Errorf("this is at stake:\n  %s\nwith --force it goes ahead, and keeps copies of what it overwrites",
		strings.Join(risks, "\n  "))
}

// describeLaunch sets the next launch, and names the rewind's own change to the folder.
func (r *rewind) describeLaunch() error {
	r.next = r.relaunchOf(r.path, r.record, fmt.Sprintf("%s of %s", r.path, history.CountTurns(len(r.turns))))
	if len(r.revert.Changes) > 0 {
		r.nameFiles(sidecar.Cause(r.path))
	}
	return nil
}

// nameFiles gives the intent a name for the move's own change to the folder.
func (m *move) nameFiles(cause sidecar.Cause) {
	m.intent.Files = string(cause) + "-" + rand.Text()
	m.intent.Git, _ = sidecar.LookPath("git", m.site.From.Environ, m.record.Dir)
}

// copyKeptTurns makes the conversation that an undo goes on with.
func (r *rewind) copyKeptTurns() (launchspec.Conversation, error) {
	lineage := r.record.Lineage
	undone := records.Undone{
		From: r.record.Status.Conversation, Earlier: lineage.Earlier, Kept: r.kept(), Files: r.intent.Files,
	}
	r.next.Record.Lineage = lineage.Undoing(undone, r.record.Dir)
	r.next.Record.Lineage.Earlier = lineage.Earlier.Before(r.turns[0].At)
	// If the agent went into a worktree in the turns that go, it comes out again. A pane
	// that berth has taken elsewhere since then has visited no folder, and stays.
	dir := r.turns[0].ReturnTo
	if dir != "" && len(r.record.Visited) > 0 && r.site.CheckFolder(r.ctx, dir, r.record.Pane) == nil {
		r.next.Record.FollowAgent(dir)
	}
	return r.transcript.Rewind(r.kept())
}

// returnToOriginal gives a redo the conversation from before the undo, in the present permission mode.
func (r *rewind) returnToOriginal() error {
	undone := r.record.Lineage.Undone
	original := r.conversationBefore(undone[0])
	original.Mode = r.record.Status.Conversation.Mode
	r.goOnWith(original)
	r.next.Record.Lineage.Undone, r.next.Record.Lineage.Earlier = undone[1:], undone[0].Earlier
	return nil
}

// revertFiles makes the planned change to the working folder, and sets copies to the folder of what it replaced.
// Its inverse takes that change back.
func revertFiles(planned *sidecar.Revert, cause sidecar.Cause, copies *string) step {
	return step{
		name: "revert the files",
		do: func(m *move) (err error) {
			if m.intent.Files == "" {
				return nil
			}
			if err := m.writeIntent(); err != nil {
				return err
			}
			*copies, err = m.past.Apply(m.ctx, *planned, m.intent.Files, cause)
			return err
		},
		undo: func(m *move) (string, error) {
			if m.intent.Files == "" || m.past == nil {
				return "", nil
			}
			return "", m.past.RollBack(m.ctx, m.intent.Files, m.record.Pane)
		},
	}
}
