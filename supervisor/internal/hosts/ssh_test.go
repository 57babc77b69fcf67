package hosts

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
)

func TestOurOptionsGoAfterSSHsOwn(t *testing.T) {
	// "|" marks the end of the options, and "!" a call that manages a master.
	for _, line := range []string{
		"box | sh", "-tt -p 22 -l Oscar box | sudo -S -N sh", "-vp22 box -S /socket | sh", "-oUser=NO | -- box sh",
		"-W [box]:22 jump |", "-p |", "-MNf box | !", "-O check box | !",
	} {
		words := strings.Fields(line)
		args := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "|" || word == "!" })
		if end, manages := parseSSH(args); end != slices.Index(words, "|") || manages != slices.Contains(words, "!") {
			t.Errorf("%s: got %d, %v", line, end, manages)
		}
	}
}

func TestAMasterIsBypassedEvenIfSSHDoesNotTellOfIt(t *testing.T) {
	var notices strings.Builder
	if got := sharingOptions(&notices, "false", nil, useMaster); got != nil || notices.String() != sharingNotice+"\n" {
		t.Errorf("the first try got %q, and said %q", got, &notices)
	}
	if got := sharingOptions(&notices, "false", nil, bypassMaster); !slices.Equal(got, []string{"-S", "none"}) {
		t.Errorf("the second try got %q", got)
	}
}

func TestAPaneGetsNothingOfTheShim(t *testing.T) {
	before := launchspec.Environ{"PATH=/usr/bin::/bin"}
	path, shimmed, err := Link{Home: home.Home(t.TempDir()), Name: "box"}.withShim("/bin/sudo", before, useMaster)
	if err != nil || path != "/bin/sudo" || slices.Equal(shimmed, before) ||
		!slices.Equal(withoutShim(shimmed), before) {
		t.Errorf("got %s with %q: %v", path, []string(shimmed), err)
	}
}
