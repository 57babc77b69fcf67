package queue

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestAPromptThatCannotBeWrittenLeavesNoTrace(t *testing.T) {
	w := testworld.New(t)
	pane := w.Open("claude").Pane
	editor, request := Editor{Monitor: w.Monitor}, api.Enqueue{Text: "one", Key: "key"}
	heard := false
	w.Panes.Listen(func([]records.Record) {}, func(_, after records.Record) {
		heard = heard || len(after.Queue.Prompts) > 0
	})
	obstacle := filepath.Join(w.Monitor.Home.PaneDir(pane), records.QueueFile)
	w.Check(os.Mkdir(obstacle, 0o700))

	_, err := editor.store(t.Context(), access.Person, pane, request)
	testworld.Refused(t, err, records.QueueFile)
	testworld.Equal(t, "the id that a repeated call would get", idOfCall(w.Get(pane).Queue, request.Key), "")
	testworld.Equal(t, "whether the prompt could have been sent", heard, false)

	w.Check(os.Remove(obstacle))
	id := testworld.Must(editor.store(t.Context(), access.Person, pane, request))(t)
	w.Restart()
	testworld.Equal(t, "the id after a crash", idOfCall(w.Get(pane).Queue, request.Key), id)
	testworld.Equal(t, "the prompts", len(w.Get(pane).Queue.Prompts), 1)
}

func TestPausingAPausedQueueKeepsItsReason(t *testing.T) {
	const reason = "berth cannot tell whether the model got q1"
	pane := records.Record{Queue: records.Queue{Prompts: []records.Queued{{ID: "q1"}}, Paused: reason}}
	if q, err := changed(access.Person, pane, api.ChangeQueue{Pause: true}); err != nil || q.Paused != reason {
		t.Errorf("got %q, %v", q.Paused, err)
	}
}
