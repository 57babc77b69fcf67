package codex

import (
	"testing"

	"github.com/berth/berth/launchspec"
)

func TestOnlyAChoiceOfPermissionsIsPassedAgain(t *testing.T) {
	const writes = `"permission_profile": {"type": "managed", "file_system": {"entries": [{"access": "write"}]}}`
	for settings, want := range map[string]string{
		`"approval_policy": "on-request", "active_permission_profile": {"id": ":workspace"}, ` + writes: launchspec.CodexWorkspace,
		`"approval_policy": "on-request", "active_permission_profile": {"id": "mine"}, ` + writes:       "profile:mine",
		`"approval_policy": "on-request", ` + writes:                                                    launchspec.CodexAsGiven,
		`"approval_policy": "on-request", "permission_profile": {"type": "managed"}`:                    launchspec.CodexReadOnly,
		`"approval_policy": "on-request", "permission_profile": {"type": "disabled"}`:                   launchspec.CodexAsGiven,
		`"approval_policy": "never", "permission_profile": {"type": "disabled"}`:                        launchspec.CodexFullAccess,
	} {
		if got, _ := modeIn([]byte(`{"type": "turn_context", "payload": {` + settings + `}}`)); got.PermissionMode != want {
			t.Errorf("%s is %q; want %q", settings, got.PermissionMode, want)
		}
	}
}
