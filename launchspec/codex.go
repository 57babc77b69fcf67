package launchspec

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
)

func init() { agents = append(agents, Codex{}) }

// A CodexLaunchSpec starts Codex in its own interface.
type CodexLaunchSpec Plan

// Kind implements [Spec].
func (CodexLaunchSpec) Kind() Kind { return Codex{} }

// Plan implements [Spec].
func (s CodexLaunchSpec) Plan() Plan { return Plan(s) }

// Render implements [Spec].
//
// All that berth adds is settings for this one launch. They stand ahead of the
// person's arguments, whose own settings therefore win, but behind any that sets
// a whole table, which would take ours with it.
func (s CodexLaunchSpec) Render(site Site) Launch {
	launch := Launch{Dir: s.Dir, Scrubbed: environment(s, site)}
	profile := launch.liftSettings(parseCodexArgs(s.ProfileArgs), filepath.Join(site.FilesDir, "profile"))
	person := launch.liftSettings(parseCodexArgs(s.Args), filepath.Join(site.FilesDir, "given"))
	launch.Kept = person.withoutFolder().forRelaunch().words()
	if s.Conversation.Saved {
		profile, person = profile.forRelaunch(), person.forRelaunch()
	}
	all := slices.Concat(profile, person)
	asked := all.invocation()

	var ours []string
	if s.Pane != nil {
		// The shared daemon would give this pane the environment of the first.
		ours = append(ours, "--no-daemon")
		for _, arg := range person {
			if arg.setsSharedTable() {
				ours = append(ours, arg.typed...)
			}
		}
		person = slices.DeleteFunc(person, codexArg.setsSharedTable)
		hooks := codexHooks(site, all)
		replaced := func(arg codexArg) bool {
			return arg.flag == "--no-daemon" || slices.ContainsFunc(hooks, func(s codexSetting) bool { return s.key == arg.setting().key })
		}
		profile, person = slices.DeleteFunc(profile, replaced), slices.DeleteFunc(person, replaced)
		for _, setting := range slices.Concat(hooks, codexShell(launch.Env), codexServers(s.Plan(), asked.Prompt != "")) {
			ours = append(ours, setting.word())
		}
	}
	if flags := codexModeFlags(s.Conversation.PermissionMode); flags != nil {
		profile, person = slices.DeleteFunc(profile, codexArg.setsMode), slices.DeleteFunc(person, codexArg.setsMode)
		ours = append(ours, flags...)
	}
	switch c := s.Conversation; {
	case asked.Chooses:
	case c.Saved:
		// Codex would ask which folder, if this is not the conversation's last.
		ours = append(ours, codexSetting{codexResumeDir, `"current"`}.word(), "resume", c.ID)
	case c.ForkOf != "":
		ours = append(ours, "fork", c.ForkOf)
	}
	// What follows the profile's "--" goes last, or it would take our flags for text.
	if i := slices.IndexFunc(profile, func(arg codexArg) bool { return arg.flag == endOfFlags }); i >= 0 {
		profile, person = profile[:i], slices.Concat(person, profile[i:])
	}
	launch.Argv = slices.Concat([]string{s.Command}, profile.words(), ours, person.words())
	return launch
}

// liftSettings moves the settings that may hold secrets into files, so that
// they are in no record and no preview. "--config=@PATH" stands for each,
// until the driver puts it back as Codex starts.
func (l *Launch) liftSettings(args codexArgs, stem string) codexArgs {
	lifted := 0
	for i, arg := range args {
		if arg.setting().mayBeSecret() {
			path := fmt.Sprintf("%s-config-%d", stem, lifted)
			lifted++
			l.Files = append(l.Files, File{Path: path, Content: arg.value, Private: true})
			args[i].typed = codexConfigArg("@" + path).typed
		}
	}
	return args
}

// WithSettings returns the spec with the settings that an earlier launch moved
// into files. Those for which read reports false are left out.
func (s CodexLaunchSpec) WithSettings(read func(path string) (string, bool)) CodexLaunchSpec {
	var args codexArgs
	for _, arg := range parseCodexArgs(s.Args) {
		if arg.flag != codexConfig || len(arg.value) < 2 || arg.value[0] != '@' {
			args = append(args, arg)
		} else if setting, ok := read(arg.value[1:]); ok {
			args = append(args, codexConfigArg(setting))
		}
	}
	s.Args = args.words()
	return s
}

// Settings returns what the arguments set, each as "key=value", and the name of
// the Codex profile that they choose.
func (s CodexLaunchSpec) Settings() (settings []string, profile string) {
	for _, arg := range parseCodexArgs(s.AllArgs()) {
		switch arg.flag {
		case codexConfig:
			settings = append(settings, arg.value)
		case "--enable", "--disable":
			settings = append(settings, fmt.Sprintf("features.%s=%v", arg.value, arg.flag == "--enable"))
		case "--profile":
			profile = arg.value
		}
	}
	return settings, profile
}

// Codex is the kind of OpenAI's Codex CLI.
type Codex struct{}

// Name implements [Kind].
func (Codex) Name() string { return "codex" }

// IsAgent implements [Kind].
func (Codex) IsAgent() bool { return true }

// Traits implements [Kind].
func (Codex) Traits() Traits {
	return Traits{Command: "codex", Install: "npm install -g @openai/codex", Lanes: []Lane{LaneTerminal}, Twin: ACP{"codex-acp"}}
}

// Read implements [Kind].
func (Codex) Read(args []string) Invocation { return parseCodexArgs(args).invocation() }

// Needs implements [Kind].
func (Codex) Needs(Environ) []string {
	return slices.Concat([]string{"CODEX_*", "OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"}, networkVariables)
}

// Spec implements [Kind].
func (Codex) Spec(p Plan) Spec { return CodexLaunchSpec(p) }

func (Codex) decode(data json.RawMessage) (Spec, error) { return decodeAs[CodexLaunchSpec](data) }
