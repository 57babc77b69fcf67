package cleanup_test

import (
	"context"
	"testing"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/cleanup"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestAWorktreeGoesToThePaneThatStillWorksInIt(t *testing.T) {
	w := testworld.New(t)
	cleaner := cleanup.Cleaner{Launcher: w.Launcher}
	owner, user := w.Open("claude"), w.Open("shell")
	w.Check(w.Panes.GiveWorktree(t.Context(), owner.Pane, user.Dir))
	_, err := cleaner.Remove(t.Context(), access.Person, owner, api.Remove{Origin: w.Origin})
	testworld.Refused(t, err, `run "berth stop p1" first`)
	w.Report(owner.Pane, func(s *sidecar.Status) { s.State = sidecar.Exited })
	testworld.Must(cleaner.Remove(t.Context(), access.Person, owner, api.Remove{Origin: w.Origin}))(t)
	testworld.Equal(t, "the other pane's worktrees", w.Get(user.Pane).Worktrees, []string{user.Dir})
	noted, _ := w.Panes.Store.FolderOf(owner.Status.Conversation.ID)
	testworld.Equal(t, "the folder that is noted for the conversation", noted.Dir, owner.Dir)
}

func TestPruneKeepsRecentPanesAndThoseToRestore(t *testing.T) {
	w := testworld.New(t)
	long := time.Now().AddDate(0, -2, 0)
	for _, status := range []sidecar.Status{{Since: long}, {Since: long, Restorable: true}, {Since: time.Now()}} {
		pane := w.Report(w.Open("shell").Pane, func(s *sidecar.Status) { s.State = sidecar.Exited })
		status.State = sidecar.Exited
		w.Panes.Report(pane.Pane, status)
	}
	cleanup.Cleaner{Launcher: w.Launcher}.Prune("")
	testworld.Equal(t, "the panes", []string{w.Get("p1").Pane, w.Get("p2").Pane, w.Get("p3").Pane},
		[]string{"", "p2", "p3"})
}

// A slowHost is connected, but cannot say so to a caller that has hung up.
type slowHost struct{ machine.Machine }

func (slowHost) Connected(ctx context.Context) bool { return ctx.Err() == nil }

func TestAHangUpDoesNotForgetAReachableHost(t *testing.T) {
	w := testworld.New(t)
	_, unlock, err := w.Panes.Add(records.Record{Host: "box"})
	w.Check(err)
	unlock()
	host := slowHost{w.Monitor.Machines("box")}
	w.Monitor.Machines = func(string) machine.Machine { return host }
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	_, err = cleanup.Cleaner{Launcher: w.Launcher}.ForgetHost(ctx, access.Person, protocol.Named{Name: "box"})
	testworld.Refused(t, err, "the host box is reachable")
}
