package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
)

const smallDescription = "format = 1\ncommand = \"mine\"\n[state]\nfrom = [\"reports\"]\n"

// besideAgents returns the path of a settings file that has those files in its folder of agents.
func besideAgents(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "agents"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, "agents", name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "config.toml")
}

func TestAnOwnAgentIsAKindAndAProfile(t *testing.T) {
	path := besideAgents(t, map[string]string{
		"Mine.TOML": smallDescription, "pi.toml": smallDescription, ".#mine.toml": "lock", "mine.toml~": "backup",
	})
	for key, value := range map[string]string{"profiles.a.kind": "mine", "profiles.b.command": "/opt/mine"} {
		if err := Set(path, key, value); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Load(path)
	if err != nil || len(s.Warnings) > 0 {
		t.Fatal(err, s.Warnings)
	}
	for _, name := range []string{"mine", "a", "b", "pi"} {
		kind, err := s.Kind(s.Profiles[name].Kind)
		if _, described := kind.(launchspec.Described); !described || kind.Traits().Command != "mine" {
			t.Errorf("the profile %s has the kind %#v, %v", name, kind, err)
		}
	}
}

func TestOwnAgentsAreBesideALinkedSettingsFile(t *testing.T) {
	path := besideAgents(t, map[string]string{"mine.toml": smallDescription})
	if err := os.Symlink(filepath.Join(t.TempDir(), "dotfile.toml"), path); err != nil {
		t.Fatal(err)
	}
	if err := Set(path, "profiles.a.kind", "mine"); err != nil {
		t.Error(err)
	}
}

func TestAnOwnAgentCannotTakeTheNameOfMoreThanADescription(t *testing.T) {
	names := []string{"claude", "claude-chat", "shell", "command", "acp", "hermes", "x-acp", "a b", "$(x)"}
	for _, name := range names {
		s := DefaultsBeside(besideAgents(t, map[string]string{name + ".toml": smallDescription}))
		if len(s.OwnAgents) > 0 || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "rename the file") {
			t.Errorf("%s gives %v and %q", name, s.OwnAgents, s.Warnings)
		}
	}
}

func TestADescriptionThatDoesNotLoadIsNeverReplacedByAShippedOne(t *testing.T) {
	path := besideAgents(t, map[string]string{"pi.toml": "[", "deep.toml": strings.Repeat("a.", 50) + "a = 1"})
	if err := os.Symlink("nowhere", filepath.Join(filepath.Dir(path), "agents", "gone.toml")); err != nil {
		t.Fatal(err)
	}
	s := DefaultsBeside(path)
	for name, cause := range map[string]string{"pi": "pi.toml: line 1", "deep": "nested", "gone": "no such file"} {
		if _, err := s.Kind(name); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", name, err, cause)
		}
	}
}

func TestTooManyOwnAgentsAreNamed(t *testing.T) {
	files := map[string]string{}
	for i := range maxOwnAgents + 5 {
		files[fmt.Sprintf("a%03d.toml", i)] = smallDescription
	}
	s := DefaultsBeside(besideAgents(t, files))
	if len(s.OwnAgents) != maxOwnAgents || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "a100.toml") {
		t.Errorf("got %d agents, and %q", len(s.OwnAgents), s.Warnings)
	}
}
