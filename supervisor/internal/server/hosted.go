package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
)

// This file is what a link that drops means for a pane. A hosted sidecar is
// called through its usual socket, where silence proves nothing: only the host
// can say that it is gone.

// awaitPatience spaces the looks at whether a pane that waits for its host is still there.
const awaitPatience = time.Minute

// errUnsure occurs when the link drops as a program is started. Its pane stays,
// and shows what came of that once the host is back.
var errUnsure = errors.New(`"berth ls" will tell`)

// spawnOn gives a pane a sidecar on the origin's site.
func (s *server) spawnOn(ctx context.Context, from origin, pane string) (pid int, err error) {
	link := from.site.link
	if link.Name == "" {
		return s.spawn(pane)
	}
	if err = link.Forward(ctx, pane, from.Environ); err == nil {
		pid, err = machine.Spawn.Call(ctx, link, pane)
	}
	if err != nil {
		link.Release(ctx, pane)
	}
	return pid, err
}

// failedOn deals with a hosted start that has failed, or may have.
func (s *server) failedOn(link hosts.Link, pane string, halted bool, err error) error {
	refusal, refused := errors.AsType[*sidecar.Error](err)
	if !refused && link.Dropped(context.Background()) {
		if !halted {
			go s.follow(pane)
			go s.recoverHosted(s.link(link.Name), pane)
		}
		return fmt.Errorf("%w; once it is back, %w", hosts.Lost(link.Name), errUnsure)
	}
	if !halted {
		link.Release(context.Background(), pane)
	}
	// A host has a say only about its own panes.
	if holder, held := s.holder(err); held && holder.Host != link.Name {
		refusal.HeldBy = ""
	}
	return err
}

// followHosted is follow, for a pane on a host.
func (s *server) followHosted(link hosts.Link, pane string) {
	for missed := uint64(0); ; time.Sleep(redialPause) {
		record, ok := s.panes.get(pane)
		if !ok {
			return
		}
		// It is back only once all that it did meanwhile has been replayed.
		s.setUnreachable(pane, record.Unreachable && record.Status.Seq < missed)
		err := s.sidecar(pane).Watch(context.Background(), record.Status.Seq, func(status sidecar.Status) {
			if status.State == sidecar.Exited {
				link.Release(context.Background(), pane)
			}
			if s.apply(pane, status); status.Seq >= missed {
				s.setUnreachable(pane, false)
			}
		})
		if err == nil {
			return
		}
		fate, ok := s.inquire(link, pane)
		if ok && !fate.Runs {
			link.Release(context.Background(), pane)
			s.bury(pane, fate)
			return
		}
		if missed = fate.Status.Seq; ok && machine.NothingListens(err) {
			_ = link.Forward(context.Background(), pane, nil) // If this fails, so does the next watch.
		}
	}
}

// inquire asks a host about a sidecar for as long as that takes, unless the
// pane is forgotten meanwhile.
func (s *server) inquire(link hosts.Link, pane string) (machine.Fate, bool) {
	for ; ; time.Sleep(redialPause) {
		record, ok := s.panes.get(pane)
		if !ok {
			return machine.Fate{}, false
		}
		ctx, cancel := context.WithTimeout(context.Background(), awaitPatience)
		fate, err := machine.Inquest.Call(ctx, link, machine.Missing{Pane: pane, Mark: record.Launch.Mark})
		if err != nil {
			s.setUnreachable(pane, true)
			link.Await(ctx)
		}
		if cancel(); err == nil {
			return fate, true
		}
	}
}

func (s *server) setUnreachable(pane string, unreachable bool) {
	if record, _ := s.panes.get(pane); record.Unreachable != unreachable {
		_, _ = s.panes.change(pane, func(r *records.Record) { r.Unreachable = unreachable && r.Live() })
	}
}

// unlessCut returns the error of a call to a pane's sidecar, or the link's if
// that is why it failed.
func (s *server) unlessCut(ctx context.Context, pane records.Record, err error) error {
	if pane.Host == "" || !errors.Is(err, sidecar.ErrGone) {
		return err
	}
	switch fate, fault := machine.Inquest.Call(ctx, s.link(pane.Host), machine.Missing{Pane: pane.Pane, Mark: pane.Launch.Mark}); {
	case fault != nil && pane.Unreachable:
		return fmt.Errorf("%w; what runs there goes on, and berth keeps trying", fault)
	case fault != nil, fate.Runs && fate.Known:
		return hosts.Lost(pane.Host)
	default:
		return err
	}
}

// backFromCut reports whether a call failed for want of a link, and if so waits
// for the next.
func (s *server) backFromCut(ctx context.Context, pane records.Record, err error) bool {
	if !hosts.IsUnreachable(s.unlessCut(ctx, pane, err)) {
		return false
	}
	time.Sleep(redialPause)
	_, err = s.panes.await(ctx, pane.Pane, func(r records.Record) bool { return !r.Unreachable })
	return err == nil
}

// promptAcrossCuts makes a prompt's call again when a link has dropped under it.
// By its id the sidecar types the text once.
func (s *server) promptAcrossCuts(ctx context.Context, pane records.Record, prompt sidecar.Prompt) (sidecar.Prompted, error) {
	call := func() (sidecar.Prompted, error) {
		client, err := s.live(ctx, pane.Pane)
		if err != nil {
			return sidecar.Prompted{}, err
		}
		return client.Prompt(ctx, prompt)
	}
	began, timeout := time.Now(), prompt.Timeout
	result, err := call()
	if prompt.ID == "" || pane.Unreachable && prompt.Again == nil {
		return result, err
	}
	patient := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		patient, cancel = context.WithDeadline(ctx, began.Add(timeout))
		defer cancel()
	}
	prompt.Text, prompt.Again = "", cmp.Or(prompt.Again, &sidecar.Again{Text: prompt.Text, Began: began})
	for s.backFromCut(patient, pane, err) {
		if timeout > 0 {
			prompt.Timeout = max(timeout-time.Since(began), time.Millisecond)
		}
		if result, err = call(); err != nil {
			err = fmt.Errorf("the link dropped meanwhile, and the agent may have the prompt: %w", err)
		}
	}
	switch now, _ := s.panes.get(pane.Pane); {
	case !errors.Is(err, sidecar.ErrGone):
	case ctx.Err() != nil:
		err = ctx.Err()
	case patient.Err() != nil && now.Unreachable:
		err = api.Errorf(api.TimedOut, "%s is unreachable after %v, and may have the prompt", pane.Pane, timeout)
	}
	return result, err
}

func stateOf(record records.Record) string {
	if record.Unreachable {
		return "unreachable"
	}
	return string(record.Status.State)
}

// recoverHosted makes a pane's recovery, once the host is back and the record up to date.
func (s *server) recoverHosted(link hosts.Link, pane string) {
	fate, ok := s.inquire(link, pane)
	if !fate.Runs {
		fate.Status.Seq = ^uint64(0) // Only its exit will do.
	}
	if _, err := s.panes.caughtUp(s.life, pane, fate.Status); ok && err == nil {
		s.recovery(pane)()
	}
}

// recoverFirst makes the recovery that a pane awaits its host for. A launch that
// opened the link would get ahead of that, and build on half a move.
func (s *server) recoverFirst(ctx context.Context, c caller, pane string, given api.Origin) error {
	record, _ := s.panes.get(pane)
	if record.Host == "" || record.Moving == nil || record.Unreachable {
		return nil
	}
	if !record.Live() {
		if _, err := s.originFor(ctx, c, record, given); err != nil {
			return err
		}
	}
	s.recovery(pane)()
	return nil
}

// releaseStrays lets go of the panes that the last supervisor had no time to.
func (s *server) releaseStrays(ctx context.Context) {
	for _, link := range hosts.Links(s.home) {
		for _, pane := range link.Panes() {
			if record, ok := s.panes.get(pane); !ok || !record.Live() && record.Moving == nil {
				link.Release(ctx, pane)
			} else if record.Salvaged() {
				_, _ = s.panes.change(pane, func(r *records.Record) { r.Host = link.Name })
			}
		}
	}
}

// relayBuilds returns the copies of berth that the relays need.
func (s *server) relayBuilds() (builds []string) {
	for _, link := range hosts.Links(s.home) {
		state, _ := link.State(s.life) // One without a channel needs them too.
		builds = append(builds, state.Builds...)
	}
	return builds
}

// forgetHost removes the panes of a host that will not come back.
func (s *server) forgetHost(ctx context.Context, c caller, request protocol.Named) ([]api.Pane, error) {
	theirs := slices.DeleteFunc(s.panes.all(), func(r records.Record) bool { return r.Host == "" || r.Host != request.Name })
	if len(theirs) == 0 {
		return nil, api.Errorf(api.NotFound, "no pane is on a host named %q", request.Name)
	}
	link := s.link(request.Name)
	if _, err := link.State(ctx); err == nil {
		return nil, fmt.Errorf(`the host %s is reachable; "berth stop PANE" and "berth rm PANE" leave nothing behind there`, link.Name)
	}
	var forgotten []api.Pane
	for _, record := range theirs {
		link.Release(ctx, record.Pane)
		s.apply(record.Pane, sidecar.Status{State: sidecar.Exited, Since: time.Now()})
		if err := s.panes.remove(record.Pane); err != nil {
			return nil, err
		}
		forgotten = append(forgotten, s.view(c, record))
	}
	return forgotten, nil
}
