package carry

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

// handOverTimeout bounds a call between the two sidecars of a handoff.
const handOverTimeout = 5 * time.Second

// processes is what the pane's programs left running. Its lock is held while they are being ended.
type processes struct {
	sync.Mutex
	survivors job.Survivors
	// successor is the pane that has taken them over, if any.
	successor string
	// swept lists those that have been ended or spared.
	swept wire.Swept
}

// Keep adds the processes that a program has left.
func (c *Carrier) Keep(left job.Survivors) {
	c.processes.Lock()
	defer c.processes.Unlock()
	c.processes.survivors = append(c.processes.survivors.Living(), left...)
}

// EndKept ends the processes of all launches.
func (c *Carrier) EndKept() {
	ps := &c.processes
	ps.Lock()
	defer ps.Unlock()
	swept := ps.survivors.End(c.Status.IdleSpans())
	ps.survivors = nil
	ps.swept.Ended = append(ps.swept.Ended, swept.Ended...)
	ps.swept.Spared = append(ps.swept.Spared, swept.Spared...)
}

// Swept says what became of the pane's processes. Those of before that went with the program count as ended.
func (c *Carrier) Swept(before []wire.Process) wire.Swept {
	c.processes.Lock()
	defer c.processes.Unlock()
	swept := c.processes.swept
	gone := slices.DeleteFunc(before, func(process wire.Process) bool {
		same := func(other wire.Process) bool { return other.PID == process.PID }
		return job.Alive(process.PID) || slices.ContainsFunc(swept.Ended, same)
	})
	return wire.Swept{Ended: append(gone, swept.Ended...), Spared: swept.Spared}
}

// Marks returns the marks of the survivors, and whether another pane has taken over.
func (c *Carrier) Marks() (marks []string, handedOver bool) {
	survivors, successor := c.processes.current()
	return survivors.Marks(), successor != ""
}

func (ps *processes) current() (survivors job.Survivors, successor string) {
	ps.Lock()
	defer ps.Unlock()
	return slices.Clone(ps.survivors), ps.successor
}

// takeOver fetches what goes along with a conversation from the halted pane that ran it.
func (c *Carrier) takeOver(ctx context.Context, source string) error {
	ctx, stop := context.WithTimeout(ctx, handOverTimeout)
	defer stop()
	conn, err := wire.OpHandOver.Open(ctx, c.Home.PaneSocket(source), wire.HandOver{To: c.Pane})
	if err != nil {
		return nil // An exited pane has nothing to give.
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(handOverTimeout))
	given, err := wire.OpHandOver.Result(conn)
	if err != nil {
		return err
	}
	c.setMoving(true)
	c.AddDraft(given.Draft)
	c.Console.AddKeys(given.Keys)
	c.Status.AddIdleSpans(given.Idle)
	survivors, err := job.ReceiveSurvivors(conn, given.Launches)
	if err != nil {
		return err
	}
	c.Keep(survivors)
	c.Save()
	if err := conn.Acknowledge(); err != nil {
		return err
	}
	_ = conn.AwaitAcknowledgement() // The source hangs up once it has let go of the processes.
	return nil
}

// HandOver sends the draft, the typed keys and the surviving processes to the sidecar of another pane,
// which has called for them in takeOver. This pane keeps them until the other has acknowledged
// them. No program may be running.
func (c *Carrier) HandOver(conn *wire.Conn, to string) error {
	_ = conn.SetDeadline(time.Now().Add(handOverTimeout))
	survivors, _ := c.processes.current()
	given := wire.HandedOver{Keys: c.Console.TakeKeys(false), Idle: c.Status.IdleSpans(), Launches: len(survivors)}
	given.Draft, _ = c.input()
	err := conn.Reply(given, nil)
	if err == nil {
		err = survivors.SendTo(conn)
	}
	if err == nil {
		err = conn.AwaitAcknowledgement()
	}
	if err != nil {
		c.Console.AddKeys(given.Keys)
		return err
	}
	c.dropDraft()
	c.processes.Lock()
	c.processes.survivors, c.processes.successor = nil, to
	c.processes.Unlock()
	survivors.Close()
	c.Save()
	return nil
}

// ForwardKeys sends the keys that were typed since the hand-over to the pane that has the conversation.
func (c *Carrier) ForwardKeys() {
	_, successor := c.processes.current()
	if successor == "" {
		return
	}
	ctx, stop := context.WithTimeout(context.Background(), handOverTimeout)
	defer stop()
	for _, keys := range splitAtEnter([][]byte{bytes.Join(c.Console.TakeKeys(false), nil)}) {
		send := wire.Send{Text: string(keys), UnlessBlocked: true}
		if send.Text == "\r" {
			time.Sleep(enterPause)
			send.Text, send.Keys = "", []string{"Enter"}
		}
		if _, err := wire.OpSend.Call(ctx, c.Home.PaneSocket(successor), send); err != nil {
			return
		}
	}
}
