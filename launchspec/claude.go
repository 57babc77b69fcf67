package launchspec

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A ClaudeLaunchSpec starts Claude Code.
type ClaudeLaunchSpec struct {
	Program
	Lane Lane `json:"lane,omitempty"`
	// MCP is how Claude starts berth's tools. Nil leaves them out.
	MCP *MCPRecipe `json:"mcp,omitempty"`
	// Approved names the tools that Claude may call without asking.
	Approved []string `json:"approved,omitempty"`
	// Pane is where Claude runs. Nil is a run outside any pane, which gets
	// none of berth's variables or hooks.
	Pane *PaneContext `json:"pane,omitempty"`
	// Conversation is started or resumed, unless the arguments choose one.
	Conversation Conversation `json:"conversation,omitzero"`
	// Services is the remote services that Claude is lent.
	Services []Service `json:"services,omitempty"`
}

// Kind implements [Spec].
func (ClaudeLaunchSpec) Kind() Kind { return Claude{} }

// Plan implements [Spec].
func (s ClaudeLaunchSpec) Plan() Plan { return Plan(s) }

// Render implements [Spec].
//
// Our flags stand between the profile's arguments and the person's, each as
// one word: a flag that takes a list would otherwise swallow the prompt.
func (s ClaudeLaunchSpec) Render(site Site) Launch {
	launch := Launch{Dir: s.Dir, Scrubbed: environment(s, site)}
	profile := launch.liftJSON(parseClaudeArgs(s.ProfileArgs), filepath.Join(site.FilesDir, "profile"))
	person := launch.liftJSON(parseClaudeArgs(s.Args), filepath.Join(site.FilesDir, "given"))
	launch.Kept = person.forRelaunch().words()

	var ours []string
	if s.Pane != nil {
		ours = append(ours, "--plugin-dir="+launch.addClaudeHooks(site, len(s.Services) > 0))
		// That view moves a conversation into a daemon which all of the person's
		// Claudes share, and which keeps the token and ids of the first.
		launch.Env = launch.Env.With("CLAUDE_CODE_DISABLE_AGENT_VIEW", "1")
	}
	if s.MCP != nil || len(s.Services) > 0 {
		ours = append(ours, "--mcp-config="+launch.addClaudeServers(site, s.MCP, s.Services))
	}
	if s.MCP != nil && len(s.Approved) > 0 {
		prefix := "mcp__" + ServerName + "__"
		ours = append(ours, "--allowedTools="+prefix+strings.Join(s.Approved, ","+prefix))
	}
	if s.Conversation.Saved {
		profile = profile.forRelaunch()
	}
	if !slices.Concat(profile, person).invocation().Chooses {
		ours = append(ours, claudeConversationFlags(s.Conversation)...)
	}
	if mode := s.Conversation.PermissionMode; mode != "" {
		profile, person = profile.withoutMode(), person.withoutMode()
		ours = append(ours, "--permission-mode="+mode)
	}
	if s.Lane == LaneChat {
		launch.Prompt = slices.Concat(profile, person).invocation().Prompt
		isPrompt := func(arg claudeArg) bool { return arg.flag == "" }
		profile, person = slices.DeleteFunc(profile, isPrompt), slices.DeleteFunc(person, isPrompt)
		profile, person = launch.takeManagedSettings(profile), launch.takeManagedSettings(person)
		if launch.ManagedSettings != "" {
			ours = append(ours, "--await-initialize", "--managed-settings-in-initialize")
		}
		if site.SkipProject {
			ours = append(ours, "--setting-sources=user")
		}
		ours = append(ours, "--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose",
			"--include-partial-messages", "--permission-prompt-tool=stdio")
	}
	// What follows the profile's "--" goes last, or it would take our flags for text.
	if i := slices.IndexFunc(profile, claudeArg.endsFlags); i >= 0 {
		tail := profile[i:]
		if slices.ContainsFunc(person, claudeArg.endsFlags) {
			tail = tail[1:]
		}
		profile, person = profile[:i], slices.Concat(person, tail)
	}
	launch.Argv = slices.Concat([]string{s.Command}, profile.words(), ours, person.words())
	return launch
}

func claudeConversationFlags(c Conversation) []string {
	switch {
	case c.ID == "":
		return nil
	case c.Saved:
		return []string{"--resume=" + c.ID}
	case c.ForkOf != "":
		return []string{"--resume=" + c.ForkOf, "--fork-session", "--session-id=" + c.ID}
	default:
		return []string{"--session-id=" + c.ID}
	}
}

// liftJSON moves inline JSON into files, where other users cannot read it as
// they can a command line.
func (l *Launch) liftJSON(args claudeArgs, stem string) claudeArgs {
	lifted := 0
	return args.mapConfigs(func(flag, value string) (string, bool) {
		if !isInlineJSON(value) {
			return value, true
		}
		lifted++
		path := fmt.Sprintf("%s-%s-%d.json", stem, strings.TrimLeft(flag, "-"), lifted)
		l.Files = append(l.Files, File{Path: path, Content: value, Private: true})
		return path, true
	})
}

// takeManagedSettings moves that flag's file from the arguments to the launch.
func (l *Launch) takeManagedSettings(args claudeArgs) claudeArgs {
	return args.mapConfigs(func(flag, path string) (string, bool) {
		if flag == claudeManagedSettings {
			l.ManagedSettings = path
		}
		return path, flag != claudeManagedSettings
	})
}

// InlineClaudeJSON returns a command line with the content of the files for --agents and
// --managed-settings in the place of their paths. Claude's own interface takes those no other way.
func InlineClaudeJSON(argv []string, read func(path string) (string, bool)) []string {
	args := parseClaudeArgs(argv[1:]).mapConfigs(func(flag, value string) (string, bool) {
		if flag != "--agents" && flag != claudeManagedSettings {
			return value, true
		}
		if content, ok := read(value); ok {
			return content, true
		}
		return value, true
	})
	return append(argv[:1:1], args.words()...)
}

// WithoutConfigs returns the spec less those values of --settings, --mcp-config
// and the other flags that name a file, for which drop reports true.
func (s ClaudeLaunchSpec) WithoutConfigs(drop func(flag, value string) bool) ClaudeLaunchSpec {
	keep := func(flag, value string) (string, bool) { return value, !drop(flag, value) }
	s.ProfileArgs = parseClaudeArgs(s.ProfileArgs).mapConfigs(keep).words()
	s.Args = parseClaudeArgs(s.Args).mapConfigs(keep).words()
	return s
}

// Configs returns the values of --settings, --mcp-config and the other flags
// that name a file: the paths, and the JSON given inline.
func (s ClaudeLaunchSpec) Configs() (files, inline []string) {
	for _, arg := range slices.Concat(parseClaudeArgs(s.ProfileArgs), parseClaudeArgs(s.Args)) {
		for _, value := range arg.configs() {
			if isInlineJSON(value) {
				inline = append(inline, value)
			} else {
				files = append(files, value)
			}
		}
	}
	return files, inline
}

// Claude is the kind of Claude Code.
type Claude struct{}

// Name implements [Kind].
func (Claude) Name() string { return "claude" }

// IsAgent implements [Kind].
func (Claude) IsAgent() bool { return true }

// Traits implements [Kind].
func (Claude) Traits() Traits {
	return Traits{
		Command: "claude", Install: "npm install -g @anthropic-ai/claude-code",
		Lanes: []Lane{LaneTerminal, LaneChat}, Twin: ACP{claudeConnector},
	}
}

// Read implements [Kind].
func (Claude) Read(args []string) Invocation { return parseClaudeArgs(args).invocation() }

// Spec implements [Kind].
func (Claude) Spec(p Plan) Spec { return ClaudeLaunchSpec(p) }

func (Claude) decode(data json.RawMessage) (Spec, error) { return decodeAs[ClaudeLaunchSpec](data) }
