package agent

import "testing"

func TestOnlyASlashAndANameIsACommand(t *testing.T) {
	if c, err := ParseCommand(" /compact  keep  it\n"); err != nil || c != (Command{"compact", "keep  it"}) {
		t.Errorf("read %q, %v", c, err)
	}
	for _, text := range []string{"", "/", "/ x", "compact", "!ls", "/bin/ls", "/a\n!ls", "/a\r!ls", "/a \x1b[201~"} {
		if _, err := ParseCommand(text); err == nil {
			t.Errorf("%q counts as a command", text)
		}
	}
}
