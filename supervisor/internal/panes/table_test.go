package panes_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func load(dir string) *panes.Table {
	return panes.Load(records.Store{Home: home.Home(dir)}, hclog.NewNullLogger())
}

func add(t *testing.T, table *panes.Table, name string) (pane string, unlock func()) {
	record, unlock, err := table.Add(records.Record{Name: name, Dir: "/work"})
	testworld.Must(0, errors.Join(err, table.Save(record.Pane)))(t)
	return record.Pane, unlock
}

func TestAnIdIsNotUsedAgainAfterItsPaneIsRemoved(t *testing.T) {
	dir := t.TempDir()
	table := load(dir)
	pane, _ := add(t, table, "")
	testworld.Must(0, table.Remove(pane))(t)
	next, _ := add(t, load(dir), "")
	testworld.Equal(t, "the ids", []string{pane, next}, []string{"p1", "p2"})
}

func TestANameMustBeFreeAndTypeable(t *testing.T) {
	table := load(t.TempDir())
	pane, _ := add(t, table, "taken")
	for name, words := range map[string]string{
		"taken": "already has the name", "p7": "taken for an id", "-x": "a flag", "new": "a new pane",
		"a\u200b": "invisible", "a  ": "a space at one end", strings.Repeat("é", 65): "at most 64",
	} {
		testworld.Refused(t, table.CheckName(name, "p9"), words)
	}
	testworld.Must(0, errors.Join(table.CheckName("taken", pane), table.CheckName("👩‍💻", "p9")))(t)
}

func TestTheOperationLockHasOneHolder(t *testing.T) {
	table := load(t.TempDir())
	pane, unlock := add(t, table, "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := table.Lock(ctx, pane)
	testworld.Equal(t, "the error of a second holder", err, context.Canceled)
	unlock()
	_, _, err = table.Lock(t.Context(), pane)
	testworld.Equal(t, "the error once it is free", err, nil)
}

func TestAwaitSeesAStateHoweverBrief(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := load(t.TempDir())
		pane, _ := add(t, table, "")
		found := make(chan records.Record)
		go func() {
			record, _ := table.Await(t.Context(), pane, func(r records.Record) bool {
				return r.Status.State == sidecar.Idle
			})
			found <- record
		}()
		synctest.Wait()
		table.Report(pane, sidecar.Status{Seq: 1, State: sidecar.Idle})
		table.Report(pane, sidecar.Status{Seq: 2, State: sidecar.Working})
		testworld.Equal(t, "the status that was found", (<-found).Status.Seq, 1)
	})
}

func TestAReportUpdatesWhatFollowsFromIt(t *testing.T) {
	table := load(t.TempDir())
	pane, _ := add(t, table, "")
	record, _ := table.Get(pane)
	record.Launch.TokenHash = "hash"
	testworld.Must(0, table.Replace(record))(t)
	report := func(state sidecar.State, conversation, dir string) records.Record {
		_, after := table.Report(pane, sidecar.Status{
			State: state, PID: 7, Dir: dir, Conversation: launchspec.Conversation{ID: conversation, Saved: true},
		})
		return after
	}
	report(sidecar.Working, "first", "")
	testworld.Equal(t, "whether a turn's end is unseen", report(sidecar.Idle, "first", "").Unseen, true)
	testworld.Equal(t, "the branch after /clear",
		report(sidecar.Idle, "second", "").Lineage.Branches[0].Conversation.ID, "first")
	testworld.Equal(t, "the folders that were left", report(sidecar.Idle, "second", "/other").Visited,
		[]string{"/work"})
	testworld.Equal(t, "the token after the exit", report(sidecar.Exited, "second", "/other").Launch.TokenHash, "")
}

func TestAForkThatHasYetToNameItsConversationIsKnownByItsPane(t *testing.T) {
	table := load(t.TempDir())
	pane, _ := add(t, table, "")
	table.NoteFork(pane, records.Record{Pane: "p7"})
	table.NoteFork(pane, records.Record{Pane: "p8"})
	record, _ := table.Get(pane)
	var forks []string
	for _, branch := range record.Lineage.Branches {
		forks = append(forks, branch.Pane)
	}
	testworld.Equal(t, "the forks", forks, []string{"p7", "p8"})
}
