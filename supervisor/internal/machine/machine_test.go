package machine

import (
	"reflect"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

func TestAHostDiffersFromThisMachineOnlyThroughTheInterface(t *testing.T) {
	lookup := NewLocal(t.Context(), home.Home(t.TempDir()), "/berth").Lookup
	for host, want := range map[string][]any{
		"":    {true, true, true, "resolved", false},
		"box": {false, false, false, "fixed", true}, // It has no relay.
	} {
		m := lookup(host)
		_, recipe := m.Recipe(settings.MCP{})
		_, err := HasFolder.Call(t.Context(), m, "/")
		got := []any{
			m.Connected(t.Context()), m.ProvesDeath(sidecar.ErrGone), m.MaySee(settings.Profile{}), recipe,
			hosts.IsUnreachable(err),
		}
		if m.Host() != host || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %v, want %v", Describe(host), got, want)
		}
	}
}

func TestAHostedPanesEnvironmentReachesNoProgramOnThisMachine(t *testing.T) {
	box := NewLocal(t.Context(), home.Home(t.TempDir()), "/berth").Lookup("box")
	there := Launcher{Origin: api.Origin{Dir: "/there", Environ: launchspec.Environ{"LD_PRELOAD=x"}}}
	from, _ := box.Inherit(t.Context(), there, records.Record{Pane: "p1"})
	if len(from.Environ) > 0 || from.Dir == "/there" || from.OwnDir() != "/there" {
		t.Errorf("the launcher is %+v", from)
	}
}

func TestNoTwoOpsHaveOneName(t *testing.T) {
	seen := map[string]bool{}
	for _, op := range Ops() {
		name := reflect.ValueOf(op).FieldByName("Name").String()
		if seen[name] {
			t.Errorf("two ops are named %q", name)
		}
		seen[name] = true
	}
}
