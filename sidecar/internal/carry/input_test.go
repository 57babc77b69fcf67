package carry

import (
	"bytes"
	"testing"
)

func TestOnlyTheEnterKeyIsSplitOff(t *testing.T) {
	kept := [][]byte{[]byte("a\rb\x1b\r"), []byte("\x1b[200~c\r"), []byte("d\x1b[201~\r")}
	const want = "a|\r|b\x1b\r|\x1b[200~c\r|d\x1b[201~|\r"
	if got := bytes.Join(splitAtEnter(kept), []byte("|")); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
