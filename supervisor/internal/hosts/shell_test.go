package hosts

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/settings"
)

// scriptedHost returns a host whose command is that script, and whose sh is bash.
func scriptedHost(t *testing.T, script string) (home.Home, Target) {
	t.Helper()
	dir := t.TempDir()
	bash, err := exec.LookPath("bash")
	if err == nil {
		err = os.Symlink(bash, filepath.Join(dir, "sh"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return home.Home(filepath.Join(dir, "state")), Target{
		Host:    settings.Host{Name: "box", Exec: []string{"sh", "-c", script, "link"}},
		Environ: launchspec.Environ{"HOME=" + dir, "PATH=" + dir + ":/usr/bin:/bin"},
	}
}

func TestAnyWayToPassTheCommandOnGivesAShellWithItsErrors(t *testing.T) {
	for script, tries := range map[string]int{
		`exec "$@"`: 2, `exec $@`: 2, `exec sh -c "$1"`: 1, `exec sh -c "$*"`: 1, `exec sh -c "sh -c $*"`: 1,
		`split() { sh -c "$*"; }; eval "split $*"`: 1,
		// Any other failure is final.
		`echo 'Permission denied (publickey).' >&2; exit 255`: 1,
	} {
		h, target := scriptedHost(t, "echo >>tries; "+script)
		c, err := probe(t.Context(), h, target, useMaster, nil)
		if err == nil {
			c.shell.send("echo complaint >&2; exit\n")
			c.abandon()
			if said := c.stderr.lines(); !slices.Contains(said, "complaint") {
				t.Errorf("%s: the shell's errors are %q", script, said)
			}
		} else if !strings.Contains(script, "255") {
			t.Errorf("%s: %v", script, err)
		}
		if noted, _ := os.ReadFile(filepath.Join(target.Environ.Get("HOME"), "tries")); len(noted) != tries {
			t.Errorf("%s: ran %d times, want %d", script, len(noted), tries)
		}
	}
}

func TestDockerAndKubectlGetTheirFormAtOnce(t *testing.T) {
	for line, want := range map[string]int{
		"docker exec -i app": 3, "/bin/kubectl exec -i pod --": 3, "docker exec -i app bash -lc": 1, "ssh box": 1,
	} {
		if first := shellForms(strings.Fields(line))[0]; len(first) != want {
			t.Errorf("%s: got %q", line, first)
		}
	}
}

func TestBashOnATerminalLeavesItsHistoryAlone(t *testing.T) {
	forms := shellForms([]string{"any"})
	for script, form := range map[string][]string{
		`exec "$@"`: forms[1], `exec sh -c "$1"`: forms[0], `exec sh -c "$*"`: forms[0],
		`split() { sh -c "$*"; }; eval "split $*"`: forms[0],
		// As with "ssh box bash -lc".
		`exec sh -c "sh -c $2"`: keepLineWhole([]string{"-lc", shellLine}),
	} {
		_, target := scriptedHost(t, script)
		path, history := filepath.Join(target.Environ.Get("HOME"), ".bash_history"), strings.Repeat("ls\n", 600)
		if err := os.WriteFile(path, []byte(history), 0o600); err != nil {
			t.Fatal(err)
		}
		command := exec.CommandContext(t.Context(), "sh", slices.Concat(target.Exec[1:], form)...)
		command.Env = target.Environ
		terminal, err := pty.Start(command)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = terminal.WriteString(probeScript + `echo "[$(history | grep -c ls$)]"; exit` + "\n")
		shown, _ := io.ReadAll(terminal) // It ends with an error.
		_, _ = command.Wait(), terminal.Close()
		if kept, _ := os.ReadFile(path); string(kept) != history || !strings.Contains(string(shown), "[0]") {
			t.Errorf("%s: %d of %d bytes are left, after %q", script, len(kept), len(history), shown)
		}
	}
}
