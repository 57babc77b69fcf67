package top

import (
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
)

func TestADesktopNotificationIsOnlyForFreshNewsAndAWindowThatIsBehind(t *testing.T) {
	d := newHarness(t, 80, 24)
	want := func(when string, shown bool) {
		t.Helper()
		if got := d.showAlert(alert{came: noon}) != nil; got != shown {
			t.Errorf("%s, shown is %v", when, got)
		}
	}
	want("before the terminal has reported its focus", true)
	d.Update(tea.FocusMsg{})
	want("in front", false)
	d.Update(tea.BlurMsg{})
	want("behind", true)
	d.now = noon.Add(time.Minute)
	want("a minute late", false)
}
