package toolcall

import (
	"fmt"
	"testing"
)

func TestALabelEndsBeforeAnythingThatCouldBeASecret(t *testing.T) {
	for command, want := range map[string]string{
		"":                                       "Bash",
		"npm   run\nbuild":                       "Bash: npm run build",
		"a b c d e f g h i":                      "Bash: a b c d e f g h …",
		"TOKEN=abc make":                         "Bash: …",
		"curl https://ann:pw@example.com":        "Bash: curl …",
		`curl -H "Authorization: Bearer abc"`:    "Bash: curl -H …",
		"login ghp_0123456789abcdefghijklmnopqr": "Bash: login …",
		"psql --password word app":               "Bash: psql --password …",
		"mysql -u root -pword app":               "Bash: mysql -u root …",
		"sshpass -p word ssh box":                "Bash: sshpass …",
		"redis-cli AUTH word":                    "Bash: redis-cli AUTH …",
		"login AKIAMADEUP7MADEUP4XQ":             "Bash: login …",
		"mkdir -p build/out":                     "Bash: mkdir -p build/out",
	} {
		if got := (Call{Tool: "Bash", Command: command}).Label(); got != want {
			t.Errorf("the label of %q is %q, want %q", command, got, want)
		}
	}
}

func TestAPatchNamesItsFiles(t *testing.T) {
	const patch = "*** Begin Patch\r\n*** Add File: new file\r\n+*** Delete File: text\n" +
		"*** Update File: /abs/a\n*** Move to: ../b\n*** Delete File: c"
	call := Call{}.OnFiles("/work/src", PatchedFiles(patch)...)
	got, want := fmt.Sprintf("%q", call.Paths), `["/work/src/new file" "/abs/a" "/work/b" "/work/src/c"]`
	if got != want || call.Writes != NamedFiles {
		t.Errorf("the call writes %v: %s, want %s", call.Writes, got, want)
	}
	if call.OnFiles("/work", "").Writes != Anywhere {
		t.Error("a call that names no file is taken to write none")
	}
}
