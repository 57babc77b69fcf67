package codex

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPatchBecomesAUnifiedDiff(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a b"), []byte("x\n1\n2\n3\n4\nhead\nx\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	const update, names = "*** Update File: a b\n", "--- a b\n+++ a b\n"
	const end = "@@ -4,4 +4,4 @@\n 3\n 4\n head\n-x\n+y\n"
	const removed = "-x\n-1\n-2\n-3\n-4\n-head\n-x\n"
	for patch, want := range map[string]string{
		"*** Add File: new\n+one\n":           "--- /dev/null\n+++ new\n@@ -0,0 +1,1 @@\n+one\n",
		"*** Add File: a b\n+one\n":           names + "@@ -1,7 +1,1 @@\n" + removed + "+one\n",
		"*** Delete File: a b\n":              "--- a b\n+++ /dev/null\n@@ -1,7 +0,0 @@\n" + removed,
		update + "@@\n-x\n+y\n":               names + "@@ -1,4 +1,4 @@\n-x\n+y\n 1\n 2\n 3\n",
		update + "@@ head\n-x\n+y\n":          names + end,
		update + "@@\r\n head\r\n- x\r\n+y\n": names + end,
		update + "-x\n+y\n*** End of File\n":  names + end,
		update + "@@\n+z\n":                   names + "@@ -5,3 +5,4 @@\n 4\n head\n x\n+z\n",
		update + "*** Move to: c\n@@\n x\n":   "--- a b\n+++ c\n",
		// This one does not fit the file, and none of it is lost.
		update + "@@\n-absent\n+y\n *** Delete File: c\n": names + "@@\n-absent\n+y\n *** Delete File: c\n",
	} {
		if got := diffOf("*** Begin Patch\n"+patch+"*** End Patch", dir); got != want {
			t.Errorf("for\n%sgot\n%swant\n%s", patch, got, want)
		}
	}
}
