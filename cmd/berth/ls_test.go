package main

import (
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func TestRowsFitATerminalAndAreWholeInAPipe(t *testing.T) {
	pane := api.Pane{
		ID: "p1", Tab: "t1", Name: "cart", Profile: "claude", State: sidecar.Starting, SettingUp: true,
		Since: time.Now().Add(-time.Hour), Host: "box", Dir: "/state/berth/worktrees/shop-cart",
		Git: &api.Git{Branch: "feature/a-cart-page", Files: 1, Added: 12_345, Conflicts: []api.Conflict{{Pane: "p2"}}},
	}
	for width, want := range map[int]string{
		0:  "p1|t1|cart|claude|setting up|1h|feature/a-cart-page|+12k -0 !p2|box:/state/berth/worktrees/shop-cart",
		80: "p1|t1|cart|claude|setting up|1h|feature/a-c…|+12k -0 !p2|box:…p-cart",
	} {
		if got := strings.Join(paneRows([]api.Pane{pane}, width)[1], "|"); got != want {
			t.Errorf("at %d columns: got %s, want %s", width, got, want)
		}
	}
}
