package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/transcript"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// A Past is a [sidecar.Past] on any machine.
type Past interface {
	Read(sidecar.Status) (sidecar.Transcript, error)
	Entries(sidecar.Status, transcript.Selection) transcript.Entries
	Discard(launchspec.Conversation)
	Named(sidecar.Status) ([]string, error)
	Files(context.Context, sidecar.PastTurn) sidecar.Files
	Diff(context.Context, []sidecar.PastTurn, sidecar.DiffOptions) (sidecar.Difference, error)
	ReadAt(context.Context, sidecar.VersionRequest) ([]byte, error)
	PlanRevert(context.Context, sidecar.RevertRequest) (sidecar.Revert, error)
	Apply(ctx context.Context, revert sidecar.Revert, name string, cause sidecar.Cause) (copies string, _ error)
	RollBack(ctx context.Context, name, pane string) error
}

// A hostedPast asks a host, which keeps nothing between two calls. So the host reads
// a transcript again to rewind it, and plans a revert again to apply it.
type hostedPast struct {
	ctx   context.Context
	host  hosts.Endpoint
	owner sidecar.PastOwner
}

// A pastCall names a method of a past, and has the arguments of any.
type pastCall struct {
	sidecar.PastOwner
	Method  string
	Status  sidecar.Status
	Keep    int
	Turn    sidecar.PastTurn
	Turns   []sidecar.PastTurn
	Diff    sidecar.DiffOptions
	Version sidecar.VersionRequest
	// Revert is one that was planned, or only the request for one. Name, Pane and Cause go with it.
	Revert     sidecar.Revert
	Name, Pane string
	Cause      sidecar.Cause
}

// A pastResult has the results of any method.
type pastResult struct {
	Turns        []sidecar.PastTurn
	At           time.Time
	Answered     bool
	FilesOnly    bool
	Dropped      time.Time
	Damage       []string
	Conversation launchspec.Conversation
	Names        []string
	Files        sidecar.Files
	Revert       sidecar.Revert
	Copies       string
	Difference   sidecar.Difference
	Content      []byte
}

// onPast is the host's end of a hostedPast.
var onPast = hosts.NewOp("past", func(ctx context.Context, h home.Home, call pastCall) (r pastResult, _ error) {
	past, err := sidecar.OpenPast(h, call.PastOwner)
	if err != nil {
		return r, err
	}
	var transcript sidecar.Transcript
	switch call.Method {
	case "read":
		transcript, err = past.Read(call.Status)
		r.Turns, r.At, r.Answered, r.Damage = transcript.Turns, transcript.At, transcript.Answered, transcript.Damage
		r.Dropped, r.FilesOnly = transcript.Dropped, transcript.FilesOnly
	case "can-rewind", "rewind":
		transcript, err = past.Read(sidecar.Status{State: sidecar.Exited, Conversation: call.Status.Conversation})
		switch {
		case err != nil:
		case len(transcript.Turns) < call.Keep:
			err = errors.New("the conversation changed just now; try again")
		case call.Method == "rewind":
			r.Conversation, err = transcript.Rewind(call.Keep)
		default:
			err = transcript.CanRewind(call.Keep)
		}
	case "discard":
		past.Discard(call.Status.Conversation)
	case "named":
		r.Names, err = past.Named(call.Status)
	case "files":
		r.Files = past.Files(ctx, call.Turn)
	case "diff":
		r.Difference, err = past.Diff(ctx, call.Turns, call.Diff)
	case "read-at":
		r.Content, err = past.ReadAt(ctx, call.Version)
	case "plan":
		r.Revert, err = past.PlanRevert(ctx, call.Revert.Request)
	case "apply":
		r.Copies, err = applyPlanned(ctx, past, call)
	case "roll-back":
		err = past.RollBack(ctx, call.Name, call.Pane)
	default:
		err = fmt.Errorf("a past has no method %q", call.Method)
	}
	return r, err
})

func applyPlanned(ctx context.Context, past sidecar.Past, call pastCall) (copies string, _ error) {
	revert, err := past.PlanRevert(ctx, call.Revert.Request)
	if err != nil {
		return "", err
	}
	if revert.Digest != call.Revert.Digest || !slices.Equal(revert.Risks, call.Revert.Risks) {
		return "", errors.New("the files changed just now; try again")
	}
	return past.Apply(ctx, revert, call.Name, call.Cause)
}

func (p *hostedPast) call(ctx context.Context, method string, call pastCall) (pastResult, error) {
	call.PastOwner, call.Method, call.Status = p.owner, method, call.Status.Storable()
	return onPast.Call(ctx, p.host, call)
}

func (p *hostedPast) Read(status sidecar.Status) (sidecar.Transcript, error) {
	read, err := p.call(p.ctx, "read", pastCall{Status: status})
	return sidecar.Transcript{
		Turns: read.Turns, At: read.At, Answered: read.Answered, Dropped: read.Dropped, Damage: read.Damage,
		FilesOnly: read.FilesOnly,
		Rewind: func(keep int) (launchspec.Conversation, error) {
			r, err := p.call(p.ctx, "rewind", pastCall{Status: status, Keep: keep})
			return r.Conversation, err
		},
		CanRewind: func(keep int) error {
			_, err := p.call(p.ctx, "can-rewind", pastCall{Status: status, Keep: keep})
			return err
		},
	}, err
}

func (p *hostedPast) Discard(c launchspec.Conversation) {
	_, _ = p.call(p.ctx, "discard", pastCall{Status: sidecar.Status{Conversation: c}})
}

func (p *hostedPast) Named(status sidecar.Status) ([]string, error) {
	r, err := p.call(p.ctx, "named", pastCall{Status: status})
	return r.Names, err
}

func (p *hostedPast) Files(ctx context.Context, turn sidecar.PastTurn) sidecar.Files {
	r, err := p.call(ctx, "files", pastCall{Turn: turn})
	if err != nil {
		return sidecar.Files{NotUndoable: err.Error()}
	}
	return r.Files
}

func (p *hostedPast) Diff(
	ctx context.Context, turns []sidecar.PastTurn, options sidecar.DiffOptions,
) (sidecar.Difference, error) {
	r, err := p.call(ctx, "diff", pastCall{Turns: turns, Diff: options})
	return r.Difference, err
}

func (p *hostedPast) ReadAt(ctx context.Context, request sidecar.VersionRequest) ([]byte, error) {
	r, err := p.call(ctx, "read-at", pastCall{Version: request})
	return r.Content, err
}

func (p *hostedPast) PlanRevert(ctx context.Context, request sidecar.RevertRequest) (sidecar.Revert, error) {
	r, err := p.call(ctx, "plan", pastCall{Revert: sidecar.Revert{Request: request}})
	return r.Revert, err
}

func (p *hostedPast) Apply(
	ctx context.Context, plan sidecar.Revert, name string, cause sidecar.Cause,
) (string, error) {
	planned := sidecar.Revert{Request: plan.Request, Risks: plan.Risks, Digest: plan.Digest}
	r, err := p.call(ctx, "apply", pastCall{Revert: planned, Name: name, Cause: cause})
	return r.Copies, err
}

func (p *hostedPast) RollBack(ctx context.Context, name, pane string) error {
	_, err := p.call(ctx, "roll-back", pastCall{Name: name, Pane: pane})
	return err
}
