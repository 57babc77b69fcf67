package launch_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestEachLaunchReadsTheSettingsAndKeepsNoSecret(t *testing.T) {
	w := testworld.New(t)
	testworld.Equal(t, "the tools by default", w.Open("claude").Launch.Tools, true)
	w.Settings("mcp.enabled = false\n")
	request := w.Request("claude")
	request.Record, _, _ = w.Panes.Add(request.Record)
	request.Record.Args = []string{"--model", "opus", "a private prompt"}
	pane := testworld.Must(w.Launch(request))(t)
	testworld.Equal(t, "the tools once they are off", pane.Tools, false)
	stored := string(testworld.Must(json.Marshal(w.Get(pane.ID)))(t))
	for text, want := range map[string]bool{
		"opus": true, "a private prompt": false, string(w.Sidecar(pane.ID).LastStart().Token): false, "WHO": false,
	} {
		testworld.Equal(t, "whether the record has "+text, strings.Contains(stored, text), want)
	}
}

func TestALivePaneIsLaunchedAgainFromItsOwnEnvironment(t *testing.T) {
	w := testworld.New(t)
	pane, other := w.Open("claude"), w.Origin
	other.Environ = other.Environ.With("WHO", "other")
	who := func() string {
		return testworld.Must(w.SiteOf(t.Context(), access.Person, other, w.Get(pane.Pane)))(t).Environ.Get("WHO")
	}
	testworld.Equal(t, "while it runs", who(), "person")
	w.Report(pane.Pane, func(s *sidecar.Status) { s.State = sidecar.Exited })
	testworld.Equal(t, "once it has exited", who(), "other")
}

func TestALaunchIsRefusedThatWouldWidenAccessOrChangeTheAgent(t *testing.T) {
	w := testworld.New(t)
	w.Settings("[profiles.boss]\ncommand = \"claude\"\ngrant = \"manage\"\n")
	agent, wider := w.Open("claude"), w.Request("boss")
	wider.Site.From.Caller = access.Caller{Record: agent}
	_, _, err := wider.Draft()
	testworld.Refused(t, err, "wider than that of pane p1")

	for profile, words := range map[string]string{
		"codex": "cannot open a conversation of claude", "shell": "runs no agent",
	} {
		other := w.Request(profile)
		other.Record, other.Conversation = agent.WithProfile(profile), agent.Status.Conversation
		_, _, err = other.Draft()
		testworld.Refused(t, err, words)
	}
}
