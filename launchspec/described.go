package launchspec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Described is the kind of an agent that a file describes.
type Described struct{ Description *Description }

func (k Described) Name() string { return k.Description.Name }
func (Described) IsAgent() bool  { return true }

func (k Described) Traits() Traits {
	d := k.Description
	return Traits{
		Command:           d.Command,
		Install:           d.Install,
		Lanes:             []Lane{LaneTerminal},
		Markers:           d.Env.Markers,
		Overrides:         d.Env.Overrides,
		RestoreEnv:        restoreDescribedEnv,
		PasswordVariable:  d.Env.Password,
		StatePaths:        func(e Environ) []string { return Paths(d.Env.State, e) },
		FolderArg:         func(args []string) string { return d.Args.parse(args).value(roleFolder) },
		WithoutFolderArgs: func(args []string) []string { return d.Args.parse(args).without(roleFolder).words() },
	}
}

func (k Described) ParseArgs(words []string) Invocation {
	args := k.Description.Args.parse(words)
	return Invocation{
		OneShot:     args.has(roleOneShot),
		BareWord:    len(words) > 0 && !isFlag(words[0]) && isBareWord(words[0]),
		Prompt:      args.describedPrompt(),
		HasOptions:  len(args.describedRelaunch()) > 0,
		Restriction: args.flagName(roleRestrict),
		InlineJSON:  args.has(roleSecret),
		Chooses:     args.describedChooses(),
		Resume:      args.value(roleResume),
		Fork:        args.has(roleFork),
	}
}

func (k Described) Needs(Environ) []string {
	return slices.Concat(k.Description.Env.Needs, networkVariables)
}

func (k Described) Spec(p Plan) Spec { return DescribedLaunchSpec{k.Description, p} }

// A DescribedLaunchSpec starts an agent that a file describes.
type DescribedLaunchSpec struct {
	description *Description
	plan        Plan
}

func (s DescribedLaunchSpec) Kind() Kind { return Described{s.description} }
func (s DescribedLaunchSpec) Plan() Plan { return s.plan }

// MarshalJSON writes the plan, as other specs do.
func (s DescribedLaunchSpec) MarshalJSON() ([]byte, error) { return json.Marshal(s.plan) }

// Check returns the reason why the launch cannot be as its description says.
func (s DescribedLaunchSpec) Check(environ Environ) error {
	d := s.description
	if flag := d.Args.parse(s.plan.AllArgs()).flagName(roleSecret); flag != "" {
		return fmt.Errorf("the value of %s has a secret, which every user could read on the command line; "+
			"give it to %s in a variable or in a file", flag, d.Name)
	}
	environ = Environment(s, Runtime{Environ: environ}).Env
	for _, a := range s.Additions() {
		for name := range a.JSON {
			if _, err := MergeJSON([]byte(environ.Get(name)), []byte("{}"), s.plan); err != nil {
				return fmt.Errorf("cannot add to the variable %s: %w; correct it, or unset it", name, err)
			}
		}
	}
	return nil
}

// Additions returns those of the description's that apply to this launch.
func (s DescribedLaunchSpec) Additions() []Additions {
	switch {
	case s.plan.Pane == nil:
		return nil
	case s.plan.MCP == nil && len(s.plan.Services) == 0:
		return []Additions{s.description.Launch}
	default:
		return []Additions{s.description.Launch, s.description.Tools.Additions}
	}
}

// Render implements [Spec]. The files that extend one of the person's are left for the driver to merge.
func (s DescribedLaunchSpec) Render(rt Runtime) Launch {
	d, c := s.description, s.plan.Conversation
	launch := Launch{Argv: s.plan.argv(), Dir: s.plan.Dir, Scrubbed: Environment(s, rt)}
	person := d.Args.parse(s.plan.Args)
	launch.RelaunchArgs = person.describedRelaunch().without(roleFolder, roleSecret).words()
	if s.plan.Pane == nil {
		return launch
	}

	args := slices.Concat(d.Args.parse(s.plan.ProfileArgs), person)
	var choice []Template
	switch {
	case c.Saved:
		args, choice = args.describedRelaunch(), d.Conversation.Resume
	case c.ForkOf != "":
		args, choice = args.describedRelaunch(), d.Conversation.Fork
	case c.ID != "" && !args.describedChooses():
		choice = d.Conversation.New
	}
	// berth types the first prompt, once the agent has its tools and before any other prompt.
	if args.canBeTyped(d.Input.Commands) {
		args, launch.Prompt = args.without(rolePrompt, roleWord, endOfFlags), args.describedPrompt()
	}
	var last argList
	if i := args.index(endOfFlags); i >= 0 {
		args, last = args[:i], args[i:]
	}

	values := s.values(rt)
	launch.Argv = append([]string{s.plan.Command}, args.words()...)
	launch.addArgs(choice, values, nil)
	for _, a := range s.Additions() {
		launch.add(a, values, s.plan, rt)
	}
	launch.Argv = append(launch.Argv, last.words()...)
	if name := d.Env.Password; name != "" && launch.Env.Get(name) == "" {
		launch.setDescribed(name, string(rt.Password))
	}
	return launch
}

// values returns the launch's placeholders.
func (s DescribedLaunchSpec) values(rt Runtime) placeholders {
	tools := s.description.Tools
	servers, approved, rules := map[string]json.RawMessage{}, []string{}, map[string]string{}
	for name, recipe := range s.plan.Servers() {
		servers[name] = json.RawMessage(serverValues(name, recipe).data(cmp.Or(tools.Server, defaultServer)))
	}
	if s.plan.MCP != nil {
		rules[tools.NameOf("*")] = "ask" // A star sorts before every letter, so this rule comes first.
		for _, tool := range s.plan.Approved {
			approved, rules[tools.NameOf(tool)] = append(approved, tools.NameOf(tool)), "allow"
		}
	}
	from := s.plan.Conversation.ForkOf
	if s.plan.Conversation.Saved { // The copy has been made.
		from = ""
	}
	hookCommand := s.description.Hooks.command(rt.Hook)
	return placeholders{
		"id": s.plan.Conversation.ID, "from": from, "folder": WorkingFolder(s),
		"files": rt.FilesDir, "hook": append([]string{}, rt.Hook...), "hook_command": hookCommand,
		"servers": servers, "approved": approved, "rules": rules,
	}
}

// NameOf returns the name that the agent's rules have for one of berth's tools.
func (t DescribedTools) NameOf(tool string) string {
	return placeholders{"tool": tool}.text(cmp.Or(t.Tool, "{{tool}}"))
}

// addArgs appends arguments. One with {{tool}} is given once for each approved tool.
func (l *Launch) addArgs(args []Template, values placeholders, approved []string) {
	for _, arg := range args {
		if !arg.uses("tool") {
			l.Argv = append(l.Argv, values.text(arg))
			continue
		}
		for _, tool := range approved {
			l.Argv = append(l.Argv, values.with("tool", tool).text(arg))
		}
	}
}

func (l *Launch) add(a Additions, values placeholders, plan Plan, rt Runtime) {
	l.addArgs(a.Args, values, values["approved"].([]string))
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		l.setDescribed(name, values.text(a.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(a.JSON)) {
		if merged, err := MergeJSON([]byte(l.Env.Get(name)), []byte(values.data(a.JSON[name])), plan); err == nil {
			l.setDescribed(name, string(merged))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Files)) {
		l.Files = append(l.Files, File{Path: filepath.Join(rt.FilesDir, name), Content: values.data(a.Files[name])})
	}
}

// ownValuePrefix starts the variable that keeps the person's value of one that a description sets.
const ownValuePrefix = "BERTH_OWN_"

// setDescribed sets a variable so that a launch from inside this one can take that back.
func (l *Launch) setDescribed(name, value string) {
	if !slices.Contains(l.Env.Names(), ownValuePrefix+name) {
		l.Env = l.Env.With(ownValuePrefix+name, l.Env.Get(name))
	}
	l.Env = l.Env.With(name, value)
}

// restoreDescribedEnv is [Traits.RestoreEnv]. It serves for all described agents, known here or not.
func restoreDescribedEnv(environ Environ) Environ {
	for _, entry := range environ {
		rest, found := strings.CutPrefix(entry, ownValuePrefix)
		if !found {
			continue
		}
		name, value, _ := strings.Cut(rest, "=")
		environ = environ.Without(ownValuePrefix+name, name)
		if value != "" {
			environ = environ.With(name, value)
		}
	}
	return environ
}
