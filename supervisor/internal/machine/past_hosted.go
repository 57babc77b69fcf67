package machine

import (
	"context"
	"errors"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// A hostedPast asks a host, which keeps nothing between two questions. So a
// transcript is read again to be cut, and a revert planned again to be made.
type hostedPast struct {
	ctx   context.Context
	link  hosts.Link
	whose Whose
}

// A question has the arguments of any method of a past.
type question struct {
	Whose
	Status sidecar.Status
	Keep   int
	Turns  []sidecar.PastTurn
	Colour bool
	// Revert is one that was planned, or only the request for one. Name, Cause and
	// Pane are those of its making.
	Revert     sidecar.Revert
	Name, Pane string
	Cause      sidecar.Cause
}

// An answer has the results of any.
type answer struct {
	Turns        []sidecar.PastTurn
	Answered     bool
	Conversation launchspec.Conversation
	Names        []string
	Files        sidecar.Files
	Revert       sidecar.Revert
	Copies       string
	Patch        []byte
}

// methods is the host's end of each.
func methods() map[string]func(context.Context, sidecar.Past, question, *answer) error {
	return map[string]func(context.Context, sidecar.Past, question, *answer) error{
		"read": func(_ context.Context, p sidecar.Past, q question, a *answer) error {
			transcript, err := p.Read(q.Status)
			if err == nil {
				a.Turns, a.Answered = transcript.Turns(), transcript.Answered()
			}
			return err
		},
		"can-cut": func(_ context.Context, p sidecar.Past, q question, _ *answer) error {
			transcript, err := q.reread(p)
			if err != nil {
				return err
			}
			return p.CanCut(transcript, q.Keep)
		},
		"cut": func(_ context.Context, p sidecar.Past, q question, a *answer) error {
			transcript, err := q.reread(p)
			if err == nil {
				a.Conversation, err = transcript.Cut(q.Keep)
			}
			return err
		},
		"discard": func(_ context.Context, p sidecar.Past, q question, _ *answer) error {
			p.Discard(q.Status.Conversation)
			return nil
		},
		"named": func(_ context.Context, p sidecar.Past, q question, a *answer) (err error) {
			a.Names, err = p.Named(q.Status)
			return err
		},
		"checkpointed": func(_ context.Context, p sidecar.Past, q question, a *answer) error {
			a.Names = p.Checkpointed(q.Turns...)
			return nil
		},
		"files": func(ctx context.Context, p sidecar.Past, q question, a *answer) error {
			a.Files = p.Files(ctx, q.Turns[0])
			return nil
		},
		"diff": func(ctx context.Context, p sidecar.Past, q question, a *answer) (err error) {
			a.Patch, err = p.Diff(ctx, q.Turns[0], q.Colour)
			return err
		},
		"plan": func(ctx context.Context, p sidecar.Past, q question, a *answer) (err error) {
			a.Revert, err = p.PlanRevert(ctx, q.Revert.Request)
			return err
		},
		"apply": func(ctx context.Context, p sidecar.Past, q question, a *answer) error {
			revert, err := q.replan(ctx, p)
			if err == nil {
				a.Copies, err = p.Apply(ctx, revert, q.Name, q.Cause)
			}
			return err
		},
		"roll-back": func(ctx context.Context, p sidecar.Past, q question, _ *answer) error {
			return p.RollBack(ctx, q.Name, q.Pane)
		},
	}
}

func (q question) reread(p sidecar.Past) (sidecar.Transcript, error) {
	transcript, err := p.Read(sidecar.Status{State: sidecar.Exited, Conversation: q.Status.Conversation})
	if err == nil && len(transcript.Turns()) < q.Keep {
		err = errors.New("the conversation changed just now; try again")
	}
	return transcript, err
}

func (q question) replan(ctx context.Context, p sidecar.Past) (sidecar.Revert, error) {
	revert, err := p.PlanRevert(ctx, q.Revert.Request)
	if err == nil && (revert.Digest != q.Revert.Digest || !slices.Equal(revert.Risks, q.Revert.Risks)) {
		err = errors.New("the files changed just now; try again")
	}
	return revert, err
}

func pastOp(method string) hosts.Op[question, answer] {
	return hosts.Op[question, answer]{Name: "past " + method, Do: func(ctx context.Context, h home.Home, q question) (a answer, err error) {
		past, err := q.open(h)
		if err == nil {
			err = methods()[method](ctx, past, q, &a)
		}
		return a, err
	}}
}

func pastStreams() (streams []hosts.Stream) {
	for method := range methods() {
		streams = append(streams, pastOp(method).Stream())
	}
	return streams
}

func (p *hostedPast) ask(ctx context.Context, method string, q question) (answer, error) {
	q.Whose, q.Status = p.whose, q.Status.Storable()
	return pastOp(method).Call(ctx, p.link, q)
}

func (p *hostedPast) Read(status sidecar.Status) (sidecar.Transcript, error) {
	a, err := p.ask(p.ctx, "read", question{Status: status})
	return hostedTranscript{p, status, a}, err
}

func (p *hostedPast) CanCut(transcript sidecar.Transcript, keep int) error {
	_, err := p.ask(p.ctx, "can-cut", question{Status: transcript.(hostedTranscript).status, Keep: keep})
	return err
}

func (p *hostedPast) Discard(c launchspec.Conversation) {
	_, _ = p.ask(p.ctx, "discard", question{Status: sidecar.Status{Conversation: c}})
}

func (p *hostedPast) Named(status sidecar.Status) ([]string, error) {
	a, err := p.ask(p.ctx, "named", question{Status: status})
	return a.Names, err
}

// Checkpointed never passes a fault off as nothing to revert. The plan for the
// names that it returns then meets the same fault.
func (p *hostedPast) Checkpointed(turns ...sidecar.PastTurn) []string {
	a, err := p.ask(p.ctx, "checkpointed", question{Turns: turns})
	if err != nil {
		for _, turn := range turns {
			a.Names = append(a.Names, turn.IDs...)
		}
	}
	return a.Names
}

func (p *hostedPast) Files(ctx context.Context, turn sidecar.PastTurn) sidecar.Files {
	a, err := p.ask(ctx, "files", question{Turns: []sidecar.PastTurn{turn}})
	if err != nil {
		return sidecar.Files{NotUndoable: err.Error()}
	}
	return a.Files
}

func (p *hostedPast) Diff(ctx context.Context, turn sidecar.PastTurn, colour bool) ([]byte, error) {
	a, err := p.ask(ctx, "diff", question{Turns: []sidecar.PastTurn{turn}, Colour: colour})
	return a.Patch, err
}

func (p *hostedPast) PlanRevert(ctx context.Context, request sidecar.RevertRequest) (sidecar.Revert, error) {
	a, err := p.ask(ctx, "plan", question{Revert: sidecar.Revert{Request: request}})
	return a.Revert, err
}

func (p *hostedPast) Apply(ctx context.Context, revert sidecar.Revert, name string, cause sidecar.Cause) (string, error) {
	planned := sidecar.Revert{Request: revert.Request, Risks: revert.Risks, Digest: revert.Digest}
	a, err := p.ask(ctx, "apply", question{Revert: planned, Name: name, Cause: cause})
	return a.Copies, err
}

func (p *hostedPast) RollBack(ctx context.Context, name, pane string) error {
	_, err := p.ask(ctx, "roll-back", question{Name: name, Pane: pane})
	return err
}

// A hostedTranscript is a conversation on a host, as it was when it was read.
type hostedTranscript struct {
	past   *hostedPast
	status sidecar.Status
	read   answer
}

func (t hostedTranscript) Turns() []sidecar.PastTurn {
	return append([]sidecar.PastTurn{}, t.read.Turns...)
}

func (t hostedTranscript) Answered() bool { return t.read.Answered }

func (t hostedTranscript) Cut(keep int) (launchspec.Conversation, error) {
	a, err := t.past.ask(t.past.ctx, "cut", question{Status: t.status, Keep: keep})
	return a.Conversation, err
}
