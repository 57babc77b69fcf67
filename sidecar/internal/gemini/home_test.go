package gemini

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

func TestOverACPGeminiGetsItsServersInOneWayOnly(t *testing.T) {
	for name, c := range map[string]struct {
		sandbox, arg string
		extended     bool
	}{
		"by default":      {arg: "mcp", extended: true},
		"in a sandbox":    {arg: "mcp", sandbox: "docker"},
		"with a variable": {arg: "$BERTH_TOKEN"},
	} {
		t.Run(name, func(t *testing.T) {
			home, files := t.TempDir(), t.TempDir()
			request := agent.Request{
				Environ: launchspec.Environ{"HOME=" + home, "GEMINI_SANDBOX=" + c.sandbox},
				Plan: launchspec.Plan{
					Pane: &launchspec.PaneContext{},
					MCP:  &launchspec.MCPRecipe{Command: "/berth", Args: []string{c.arg}},
				},
			}
			connector := Agent().Connector
			launch := connector.Kind.Spec(request.Plan).Render(
				launchspec.Runtime{FilesDir: files, Environ: request.Environ})
			overlay := launchspec.Gemini{}.Overlay(files)
			if err := os.MkdirAll(filepath.Join(overlay, ourExtension), 0o700); err != nil {
				t.Fatal(err)
			}
			upkeep, err := connector.BeforeACP(request, &launch)
			if err != nil {
				t.Fatal(err)
			}
			wantHome, wantAgent := home, ""
			if c.extended {
				wantHome, wantAgent = overlay, "gemini-cli"
			}
			got := launch.Env.Get("GEMINI_CLI_HOME")
			if got != wantHome || launch.Session.ConfiguredAgent != wantAgent {
				t.Fatalf("it has the home %s, and the session %+v", got, launch.Session)
			}
			if !c.extended {
				return
			}
			const login = ".gemini/oauth_creds.json"
			if err := os.WriteFile(filepath.Join(overlay, login), []byte("made up"), 0o600); err != nil {
				t.Fatal(err)
			}
			upkeep.Exited()
			if saved, err := os.ReadFile(filepath.Join(home, login)); string(saved) != "made up" {
				t.Errorf("the person's home has the login %q: %v", saved, err)
			}
		})
	}
}
