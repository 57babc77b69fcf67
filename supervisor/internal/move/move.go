package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// A Mover makes moves, and recovers those that were interrupted.
type Mover struct{ *launch.Launcher }

// A move is one pane's change in progress. It holds the pane's operation lock.
type move struct {
	*Mover
	// ctx does not end with the call, since a caller must not leave a move half made by hanging up.
	ctx    context.Context
	unlock func()
	site   launch.Site
	// record is the pane as it was. After the halt, it is as its program left it.
	record records.Record
	past   machine.Past

	// intent is what the move has done or is about to do, and intended is set once the record has it.
	intent   records.Move
	intended bool
	// halted is set while the pane's sidecar waits for its next program.
	halted bool
	// disconnected is set once the link to the pane's host is known to have dropped.
	disconnected bool
	// recovering is set in a recovery, which has only what the record says.
	recovering bool

	// next is the launch that the steps lead up to, and launched is its result.
	next     launch.Request
	launched api.Launched
	// warnings is what the steps before the launch have to say.
	warnings []string
}

// begin takes a pane's operation lock, and connects to its machine. The caller must call end.
func (mover *Mover) begin(ctx context.Context, c access.Caller, pane string, given api.Origin) (*move, error) {
	if err := mover.RecoverFirst(ctx, c, pane, given); err != nil {
		return nil, err
	}
	record, unlock, err := mover.Panes.Lock(ctx, pane)
	if err != nil {
		return nil, err
	}
	site, err := mover.SiteOf(ctx, c, given, record)
	if err != nil {
		unlock()
		return nil, err
	}
	return &move{Mover: mover, ctx: context.WithoutCancel(ctx), unlock: unlock, site: site, record: record}, nil
}

// beginWithPast is begin for a move that needs the pane's conversation, and so its folder.
func (mover *Mover) beginWithPast(ctx context.Context, c access.Caller, pane string, given api.Origin) (*move, error) {
	m, err := mover.begin(ctx, c, pane, given)
	if err != nil {
		return nil, err
	}
	m.past, err = m.PastOf(m.ctx, m.site, m.record, m.record.Dir)
	if err == nil {
		err = m.site.CheckFolder(m.ctx, m.record.Dir, pane)
	}
	if err != nil {
		m.end()
	}
	return m, err
}

// beginWithConversation is beginWithPast for a move that takes the conversation elsewhere.
func (mover *Mover) beginWithConversation(
	ctx context.Context, c access.Caller, pane string, given api.Origin,
) (*move, error) {
	m, err := mover.beginWithPast(ctx, c, pane, given)
	if err == nil && !m.record.IsAgent() {
		m.end()
		return nil, errors.New("it runs a plain program, which has no conversation")
	}
	return m, err
}

// end removes the intent, unless a recovery still needs it, and releases the pane's lock.
func (m *move) end() {
	defer m.unlock()
	pane := m.record.Pane
	if m.isDisconnected() {
		m.site.Forward(m.ctx, pane) // A relay tries to reconnect only while it has a pane.
		go m.RecoverOnceConnected(pane)
	} else if m.intended && !m.Panes.EndMove(pane).Live() {
		m.site.Release(m.ctx, pane)
	}
}

// writeIntent writes the move's intent as far as it is known, with how the pane is now.
func (m *move) writeIntent() error {
	m.intended = true
	return m.Panes.Intend(m.record.Pane, m.intent)
}

// checkIdle refuses a move while the agent is in the middle of a turn.
func (m *move) checkIdle() error {
	r := m.record
	err := r.Status.Busy(r.Pane)
	if err != nil && len(r.Queue.Waiting()) > 0 && r.Queue.Paused == "" {
		return fmt.Errorf(`%w; a queued prompt follows this turn at once, unless you run "berth queue %s --pause"`,
			err, r.Pane)
	}
	return err
}

// rehearse refuses, while the agent still runs, a launch of that record which is sure to fail.
func (m *move) rehearse(next records.Record) error {
	program, err := launch.Request{Site: m.site, Record: next, Conversation: next.Status.Conversation}.Program()
	if err != nil {
		return err
	}
	_, err = machine.CheckLaunch.Call(m.ctx, m.site, program)
	if err != nil && m.record.Live() {
		// An agent writes its transcript a moment after it has answered, and Read waits for that.
		if past, pastErr := m.PastOf(m.ctx, m.site, m.record, m.record.Dir); pastErr == nil {
			_, _ = past.Read(m.record.Status)
			_, err = machine.CheckLaunch.Call(m.ctx, m.site, program)
		}
	}
	return cmp.Or(err, checkDiskSpace(string(m.Monitor.Home)))
}

// checkDiskSpace refuses to end an agent on a disk so full that it might not start again.
func checkDiskSpace(dir string) error {
	const least = 1 << 20 // That is many times what it takes to put a pane back.
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < least {
		return fmt.Errorf("%s: %w", dir, syscall.ENOSPC)
	}
	return nil
}

// relaunchOf returns the launch that starts a record again on the pane's present conversation.
func (m *move) relaunchOf(path launch.Path, record records.Record, notice string) launch.Request {
	if notice != "" {
		notice = "berth: " + notice
	}
	return launch.Request{
		Path: path, Site: m.site, Record: record, Relaunch: true, AwaitReady: true, Notice: notice,
		Conversation: m.record.Status.Conversation, LastTurn: m.record.Status.LastTurn,
	}
}

// goOnWith gives the next launch another conversation than the pane's present one.
func (m *move) goOnWith(conversation launchspec.Conversation) {
	m.next.Conversation, m.next.LastTurn = conversation, sidecar.LastTurn{}
}
