package launch_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestAShellForAPaneHasItsScrubbedEnvironmentAndGivesACallerNothingMore(t *testing.T) {
	w := testworld.New(t)
	w.Settings("[profiles.wide]\ncommand = \"claude\"\nenv.keep = [\"GH_TOKEN\"]\n")
	agent := w.Open("claude")
	w.Origin.Environ = append(w.Origin.Environ.With("WHO", "launcher"),
		"GH_TOKEN=a", "NPM_TOKEN=b", "ANTHROPIC_API_KEY=c", "BERTH_TOKEN=d", "BERTH_PORT=1")
	pane := w.Open("wide")
	w.Origin.Environ = w.Origin.Environ.With("WHO", "caller")
	environOf := func(c access.Caller, pane records.Record) launchspec.Environ {
		_, shell, err := w.ShellOf(t.Context(), c, w.Origin, pane)
		w.Check(err)
		return shell.Environ
	}

	live := environOf(access.Person, pane)
	testworld.Equal(t, "the variables", strings.Join(live.Names(), " "),
		"BERTH_HOME BERTH_PANE_ID BERTH_URL GH_TOKEN HOME PWD WHO")
	testworld.Equal(t, "a live pane's", live.Get("WHO")+" "+live.Get(launchspec.EnvPane), "launcher p2")

	asked := environOf(access.Caller{Record: agent}, pane)
	testworld.Equal(t, "for an agent", asked.Get("WHO")+asked.Get("GH_TOKEN"), "person")
	testworld.Equal(t, "its token", launchspec.Token(asked.Get(launchspec.EnvToken)), access.NoToken)

	exited := w.Report(pane.Pane, func(s *sidecar.Status) { s.State = sidecar.Exited })
	testworld.Equal(t, "an exited pane's", environOf(access.Person, exited).Get("WHO"), "caller")

	pane.Host = "box"
	_, _, err := w.ShellOf(t.Context(), access.Caller{Record: agent}, w.Origin, pane)
	testworld.Refused(t, err, "opens no pane on the host box")
}
