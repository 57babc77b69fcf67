package hosts

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestASlowPipeGetsBerthCompressed(t *testing.T) {
	h, target := scriptedHost(t, `exec "$@"`)
	dir, content := target.Environ.Get("HOME"), append([]byte("#!/bin/sh\nexit\n"), make([]byte, 1<<20)...)
	target.Binary = filepath.Join(dir, "berth")
	err := errors.Join(os.WriteFile(target.Binary, content, 0o600),
		os.WriteFile(filepath.Join(dir, "head"), []byte("#!/bin/sh\nsleep 0.1; exec /usr/bin/head \"$@\""), 0o700))
	if err != nil {
		t.Fatal(err)
	}
	var last Progress
	_, err = Dial(t.Context(), h, target, func(p Progress) { last = p })
	copies, _ := filepath.Glob(filepath.Join(dir, ".local/state/berth/guests/*/builds/*/berth"))
	if len(copies) != 1 || last.Sent != last.Size || last.Size > 10_000 {
		t.Fatalf("%+v made %q: %v", last, copies, err)
	}
	if copied, _ := os.ReadFile(copies[0]); !bytes.Equal(copied, content) {
		t.Errorf("the copy has %d bytes", len(copied))
	}
}
