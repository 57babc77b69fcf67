package tmux

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// standIn returns a server whose program has that version, and otherwise runs a script.
func standIn(t *testing.T, version, script string) Server {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tmux")
	script = "#!/bin/sh\n[ \"$1\" = -V ] && echo tmux " + version + " && exit\n" + script
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return Server{Socket: path + ".sock", Program: path}
}

func TestOnlyAReleaseBeforeTheOldestIsTooOld(t *testing.T) {
	for version, want := range map[Version]bool{
		"2.9a": true, "3.1": true, "3.1c": true, "3.2": true, "3.2-rc3": true, "next-3.2": true,
		"3.2a": false, "3.3": false, "3.10": false, "4.0": false, "next-3.7": false,
		"master": false, "openbsd-7.4": false, "": false,
	} {
		if version.TooOld() != want {
			t.Errorf("%q is too old: %v", version, !want)
		}
	}
}

func TestAFailedCommandNamesAVersionThatIsTooOld(t *testing.T) {
	for version, named := range map[string]bool{"3.1": true, "3.2a": false} {
		err := standIn(t, version, "echo unknown option >&2; exit 1").Do(t.Context(), Command{"load-buffer", "-w"})
		if err == nil || !strings.Contains(err.Error(), "unknown option") ||
			strings.Contains(err.Error(), "is version "+version+", and berth needs tmux 3.2a") != named {
			t.Errorf("with %s the error is %v", version, err)
		}
	}
}

// The listed names are those of tmux 3.2a and 3.6a.
func TestASessionsNameIsTheSameHoweverItIsListed(t *testing.T) {
	for given, listings := range map[string][]string{
		"a$b":                {`a\$b`, `a$b`},
		`a\$b`:               {`a\\\$b`, `a\\$b`},
		"$1 ${x} $":          {`$1 \${x} $`, `$1 ${x} $`},
		"t\tn\nr\re\x1b\x7f": {`t\tn\nr\re\033\177`},
		"\xffé\"'":           {`\377é"'`},
		`end\`:               {`end\\`},
	} {
		for _, listed := range listings {
			if got := GivenName(listed); got != given {
				t.Errorf("%s gives %q, want %q", listed, got, given)
			}
		}
	}
}

func TestOnlyTheBackslashesThatTmux34PrintsAreTakenOut(t *testing.T) {
	const held = `a\$b $c \$1 \ END$probe`
	for _, printed := range []string{held, `a\\$b \$c \$1 \ END\$probe`} {
		if got := asHeld(printed, "END"); got != held {
			t.Errorf("%s gives %s", printed, got)
		}
	}
}
