package offline

import (
	"slices"
	"strings"
)

// A Setup is all that one kind of agent needs to run against the scripted model.
type Setup struct {
	// Write fills a home folder, and returns the variables to start the agent with, as [Claude] does.
	Write func(home, modelURL string, trusted ...string) (env []string, err error)
	// Args make the agent ask before it runs a command that writes, if its home alone does not.
	Args []string
	// ProgramVariables are those by which a person tells a connector where the agent behind it is installed.
	ProgramVariables []string
	// SystemFiles has globs for the machine's own configuration of the agent, which applies in any home.
	SystemFiles []string
}

// sameOverACP has the agents whose set-up also serves their profile NAME-acp.
var sameOverACP = []string{"copilot", "kilo", "pi", "qwen"}

// For returns the set-up of the kind with that name, if there is one.
func For(kind string) (Setup, bool) {
	const macOS = "/Library/Application Support/"
	var (
		claudeFiles = []string{
			"/etc/claude-code/managed-settings.json", "/etc/claude-code/managed-settings.d/*.json",
			macOS + "ClaudeCode/managed-settings.json", macOS + "ClaudeCode/managed-settings.d/*.json",
		}
		codexFiles    = []string{"/etc/codex/*.toml"}
		geminiFiles   = []string{"/etc/gemini-cli/*.json", macOS + "GeminiCli/*.json"}
		openCodeFiles = []string{"/etc/opencode/*.json*", macOS + "opencode/*.json*"}
	)
	if own, isACP := strings.CutSuffix(kind, "-acp"); isACP && slices.Contains(sameOverACP, own) {
		kind = own
	}
	setup, found := map[string]Setup{
		"claude": {Write: Claude, Args: []string{"--permission-mode=default"}, SystemFiles: claudeFiles},
		"claude-acp": {
			Write: ClaudeACP, ProgramVariables: []string{"CLAUDE_CODE_EXECUTABLE"}, SystemFiles: claudeFiles,
		},
		"codex":        {Write: Codex, SystemFiles: codexFiles},
		"codex-acp":    {Write: CodexACP, ProgramVariables: []string{"CODEX_PATH"}, SystemFiles: codexFiles},
		"gemini":       {Write: Gemini, SystemFiles: geminiFiles},
		"gemini-acp":   {Write: Gemini, SystemFiles: geminiFiles},
		"opencode":     {Write: OpenCode, SystemFiles: openCodeFiles},
		"opencode-acp": {Write: OpenCode, SystemFiles: openCodeFiles},
		"pi":           {Write: Pi},
		"kilo":         {Write: Kilo, SystemFiles: []string{"/etc/kilo/*.json*", macOS + "kilo/*.json*"}},
		"copilot":      {Write: Copilot},
		"qwen":         {Write: Qwen, SystemFiles: []string{"/etc/qwen-code/*.json", macOS + "QwenCode/*.json"}},
	}[kind]
	return setup, found
}
