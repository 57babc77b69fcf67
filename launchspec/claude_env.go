package launchspec

import (
	"slices"
	"strings"
)

var claudeMarkers = []string{
	"CLAUDECODE", "AI_AGENT", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE",
	"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ATTENDED",
	"CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS",
}

var claudeOverrides = []string{
	"GIT_EDITOR", "CLAUDE_CODE_SKIP_PROMPT_HISTORY", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE",
}

// claudeOwn has the opt-outs too: the strict mode must not turn telemetry or
// updates back on.
var claudeOwn = []string{
	"ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_*",
	"DISABLE_AUTOUPDATER", "DISABLE_UPDATES", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DO_NOT_TRACK",
}

// claudeClouds pairs the switch for a cloud provider with what it then needs.
var claudeClouds = []struct {
	toggle string
	needs  []string
}{
	{"CLAUDE_CODE_USE_BEDROCK", []string{"AWS_*"}},
	{"CLAUDE_CODE_USE_MANTLE", []string{"AWS_*"}},
	{"CLAUDE_CODE_USE_ANTHROPIC_AWS", []string{"AWS_*"}},
	{"CLAUDE_CODE_USE_FOUNDRY", []string{"AZURE_*"}},
	{"CLAUDE_CODE_USE_VERTEX", []string{
		"GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_*", "CLOUDSDK_*", "CLOUD_ML_REGION", "VERTEX_REGION_*",
	}},
}

// Needs implements [Kind]. A cloud's credentials count only while Claude is
// set to use that cloud.
func (Claude) Needs(environ Environ) []string {
	needs := slices.Concat(claudeOwn, networkVariables)
	for _, cloud := range claudeClouds {
		switch strings.ToLower(environ.Get(cloud.toggle)) {
		case "1", "true", "yes", "on":
			needs = append(needs, cloud.needs...)
		}
	}
	return needs
}
