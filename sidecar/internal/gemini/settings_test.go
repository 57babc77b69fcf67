package gemini

import (
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
)

func TestWhatTurnsTheHooksOff(t *testing.T) {
	for _, c := range []struct{ settings, args, variable, cause string }{
		{`{"a": "//", "tools": {"sandbox": false}}`, "--sandbox=false", "", ""},
		{`{"tools": {"sandbox": {"enabled": false}}}`, "", "", ""},
		{`{"tools": {"sandbox": "docker"}}`, "", "0", ""},
		{`{"tools": {"sandbox": "docker"}}`, "", "", "Gemini's sandbox"},
		{`{}`, "-ys", "", "Gemini's sandbox"},
		{`{}`, "", "podman", "Gemini's sandbox"},
		{`{/* mine */ "hooksConfig": {"disabled": ["berth"]}}`, "", "", `the setting "hooksConfig"`},
		{`{"security": {"allowedExtensions": ["x"]}}`, "", "", `the setting "security.allowedExtensions"`},
	} {
		home := t.TempDir()
		save(t, home+"/.gemini/settings.json", c.settings, 0)
		spec := launchspec.GeminiLaunchSpec{
			Program: launchspec.Program{Dir: home + "/work", Args: strings.Fields(c.args)},
		}
		environ := launchspec.Environ{
			"HOME=" + home, "GEMINI_SANDBOX=" + c.variable, "GEMINI_CLI_SYSTEM_SETTINGS_PATH=" + home + "/none",
		}
		if got := readSettings(spec, environ).hooksOff(); got != c.cause {
			t.Errorf("%+v: the cause is %q", c, got)
		}
	}
}
