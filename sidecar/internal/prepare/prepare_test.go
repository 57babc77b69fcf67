package prepare

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/claim"
	"github.com/berth/berth/sidecar/internal/wire"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome returns a state folder with a program named "agent", and an environment that finds it.
func newHome(t *testing.T) (home.Home, launchspec.Environ) {
	dir, err := os.MkdirTemp("", "prepare") // A test's own folder may be too long for a socket.
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	check(t, os.WriteFile(filepath.Join(dir, "agent"), []byte("#!/bin/sh\n"), 0o700))
	return home.Home(dir), launchspec.Environ{"HOME=" + dir, "PATH=" + dir}
}

func newPane(t *testing.T, h home.Home, id string) Pane {
	check(t, os.MkdirAll(h.PaneDir(id), 0o700))
	held := &claim.Claim{Dir: h.Path("claims"), Pane: id}
	t.Cleanup(held.Release)
	return Pane{Home: h, ID: id, Binary: "/berth", Log: hclog.NewNullLogger(), Claim: held}
}

func planIn(h home.Home) launchspec.Plan {
	plan := launchspec.Plan{Program: launchspec.Program{Command: "agent", Dir: string(h)}}
	plan.Conversation.ID = "11111111-1111-4111-8111-111111111111"
	return plan
}

func TestAnAgentIsPreparedWithoutAMalformedRecipeAndInOnePane(t *testing.T) {
	h, environ := newHome(t)
	plan := planIn(h)
	plan.MCP, plan.Pane = &launchspec.MCPRecipe{}, &launchspec.PaneContext{TabID: "t1", PaneID: "p1"}
	spec, start := launchspec.Claude{}.Spec(plan), wire.Start{Environ: environ}
	l, err := newPane(t, h, "p1").Prepare(t.Context(), spec, start)
	check(t, err)
	if l.Plan.MCP != nil || len(l.Warnings) != 1 || l.Program.Path != h.Path("agent") || l.Program.HangUp {
		t.Errorf("the program is %s, with the recipe %v and the warnings %q", l.Program.Path, l.Plan.MCP, l.Warnings)
	}
	if _, err := os.Stat(l.Rendered.Files[0].Path); err != nil {
		t.Errorf("the launch's files were not written: %v", err)
	}
	_, err = newPane(t, h, "p2").Prepare(t.Context(), spec, start)
	if err == nil || !strings.HasSuffix(err.Error(), "p1") {
		t.Errorf("a second pane on the conversation: %v", err)
	}
}

func TestCheckSaysWhatIsMissing(t *testing.T) {
	h, environ := newHome(t)
	for want, program := range map[string]launchspec.Program{
		"there is no folder":    {Command: "agent", Dir: h.Path("gone")},
		"was not found on PATH": {Command: "other", Dir: string(h)},
	} {
		spec := launchspec.NewEnvelope(launchspec.Command{}.Spec(launchspec.Plan{Program: program}))
		_, err := Check(t.Context(), h, Program{spec, environ})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyASocketIsLinkedAsTheSSHAgent(t *testing.T) {
	h, environ := newHome(t)
	p := newPane(t, h, "p1")
	listener, err := net.Listen("unix", h.Path("s"))
	check(t, err)
	defer listener.Close()
	linked := p.WithSSHAgent(environ, h.Path("s")).Get(sshAgentVariable)
	refused, itself := p.LinkSSHAgent(h.Path("agent")), p.LinkSSHAgent(linked)
	if target, _ := os.Readlink(linked); target != h.Path("s") || refused || !itself {
		t.Errorf("the link %q leads to %q", linked, target)
	}
}
