package codex

import (
	"testing"

	"github.com/berth/berth/launchspec"
)

func TestOnlyAChoiceOfPermissionsIsPassedAgain(t *testing.T) {
	const writes = `"permission_profile": {"type": "managed", "file_system": {"entries": [{"access": "write"}]}}`
	const asks, named = `"approval_policy": "on-request", `, `"active_permission_profile": `
	for settings, want := range map[string]string{
		asks + named + `{"id": ":workspace"}, ` + writes: launchspec.CodexWorkspace,
		asks + named + `{"id": "mine"}, ` + writes:       "profile:mine",
		asks + writes: launchspec.CodexAsGiven,
		asks + `"permission_profile": {"type": "managed"}`:                       launchspec.CodexReadOnly,
		asks + `"permission_profile": {"type": "disabled"}`:                      launchspec.CodexAsGiven,
		`"approval_policy": "never", "permission_profile": {"type": "disabled"}`: launchspec.CodexFullAccess,
	} {
		if got, _ := modeIn([]byte(`{"type": "turn_context", "payload": {` + settings +
			`}}`)); got.PermissionMode != want {
			t.Errorf("%s is %q; want %q", settings, got.PermissionMode, want)
		}
	}
}
