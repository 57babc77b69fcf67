package pane

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

// handOverTimeout bounds a call between the two sidecars of a handoff.
const handOverTimeout = 5 * time.Second

// takeOver fetches what goes along with a conversation from the halted pane that ran it.
func (p *pane) takeOver(source string) error {
	ctx, stop := context.WithTimeout(p.life, handOverTimeout)
	defer stop()
	conn, err := wire.OpHandOver.Open(ctx, p.home.PaneSocket(source), wire.HandOver{To: p.id})
	if err != nil {
		return nil // An exited pane has nothing to give.
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(handOverTimeout))
	given, err := wire.OpHandOver.Result(conn)
	if err != nil {
		return err
	}
	p.input.close()
	p.input.add(given.Draft)
	p.console.AddKeys(given.Keys)
	p.journal.addIdleSpans(given.Idle)
	survivors, err := job.ReceiveSurvivors(conn, given.Launches)
	if err != nil {
		return err
	}
	p.processes.keep(survivors)
	p.save()
	if err := conn.Acknowledge(); err != nil {
		return err
	}
	_ = conn.AwaitAcknowledgement() // The source hangs up once it has let them go.
	return nil
}

// handOver answers takeOver.
func (p *pane) handOver(conn *wire.Conn, request wire.HandOver) error {
	p.launching.Lock()
	defer p.launching.Unlock()
	if p.running() != nil {
		return conn.Reply(nil, errors.New("its program still runs"))
	}
	_ = conn.SetDeadline(time.Now().Add(handOverTimeout))
	p.processes.mu.Lock()
	survivors := p.processes.survivors
	p.processes.mu.Unlock()
	carried, _ := p.input.current()
	given := wire.HandedOver{
		Draft: carried, Keys: p.console.TakeKeys(false), Idle: p.journal.idleSpans(), Launches: len(survivors),
	}
	err := conn.Reply(given, nil)
	if err == nil {
		err = survivors.SendTo(conn)
	}
	if err == nil {
		err = conn.AwaitAcknowledgement()
	}
	if err != nil {
		p.console.AddKeys(given.Keys)
		return err
	}
	p.input.dropDraft()
	p.processes.mu.Lock()
	p.processes.survivors, p.processes.heir = nil, request.To
	p.processes.mu.Unlock()
	survivors.Close()
	p.save()
	return nil
}

// forwardKeys sends the keys that were typed since the hand-over to the pane that has the conversation.
func (p *pane) forwardKeys() {
	p.processes.mu.Lock()
	heir := p.processes.heir
	p.processes.mu.Unlock()
	if heir == "" {
		return
	}
	ctx, stop := context.WithTimeout(context.Background(), handOverTimeout)
	defer stop()
	for _, keys := range splitAtEnter([][]byte{bytes.Join(p.console.TakeKeys(false), nil)}) {
		send := wire.Send{Text: string(keys), UnlessBlocked: true}
		if send.Text == "\r" {
			time.Sleep(enterPause)
			send.Text, send.Keys = "", []string{"Enter"}
		}
		if _, err := wire.OpSend.Call(ctx, p.home.PaneSocket(heir), send); err != nil {
			return
		}
	}
}
