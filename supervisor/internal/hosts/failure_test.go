package hosts

import (
	"strings"
	"testing"
)

func TestACommonFaultHasItsNextStep(t *testing.T) {
	check := func(remedies []remedy, faults map[string]string) {
		for said, want := range faults {
			cause, next := explain([]string{"Welcome", said, "Connection to box closed."}, remedies)
			if cause != strings.TrimSuffix(said, ".") || !strings.Contains(next, want) ||
				(want == "") != (next == "") {
				t.Errorf("%s: got %q and %q, want %q", said, cause, next, want)
			}
		}
	}
	check(beforeShell, map[string]string{
		"me@box: Permission denied (publickey,password).":                          "ControlPersist",
		"me@box: Permission denied (keyboard-interactive).":                        "ControlPersist",
		"Received disconnect from ::1 port 22:2: Too many authentication failures": "IdentitiesOnly",
		"Bad owner or permissions on /home/me/.ssh/config":                         "chmod 600",
		"ssh: Could not resolve hostname bx: Name or service not known":            "check the name",
		"ssh: connect to host box port 22: Connection refused":                     "check the port",
		"ssh: connect to host box port 22: Operation timed out":                    "host is up",
		"[sudo] password for me:":                                                  "cannot answer a prompt",
		"zsh:1: command not found: sh":                                             "needs sh",
		`OCI runtime exec failed: exec: "sh": executable file not found in $PATH`:  "needs sh",
		"the input device is not a TTY":                                            "without -t",
		"Error response from daemon: No such container: app":                       "docker ps",
		"error: You must be logged in to the server (Unauthorized)":                "sign in",
		"SessionManagerPlugin is not found. Please refer to the documentation":     "install",
		"An error occurred (TargetNotConnectedException) when calling":             "ssmmessages",
		"something else": "",
	})
	check(afterShell, map[string]string{
		"gzip: stdout: Disk quota exceeded":                           "free some space",
		"mkdir: cannot create directory '/.local': Permission denied": "can write",
		"sh: 30: exec: /home/me/berth: Permission denied":             "noexec",
		"sh: 1: base64: not found":                                    "install",
	})
}
