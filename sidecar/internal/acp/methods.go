package acp

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
)

// An authMethod is one way to sign an agent in. The SDK would read one of the type env_var as the agent's own.
type authMethod struct {
	ID, Type, Name, Description string
	// Args and Env are added to the agent's own command, for the type terminal.
	Args []string
	Env  map[string]string
	// Vars is for the type env_var, and VarName its earlier form.
	Vars []struct {
		Name     string
		Optional bool
	}
	VarName string
	Meta    struct {
		// Terminal is the earlier form of the type terminal, and has a whole command.
		Terminal *struct {
			Command string
			Args    []string
		} `json:"terminal-auth"`
	} `json:"_meta"`
}

type authMethods []authMethod

// advice says what the person has to do for each method that the agent cannot carry out itself.
func (all authMethods) advice(kind launchspec.ACP, program launchspec.Program) (steps []string) {
	for _, m := range all {
		switch {
		case m.Type == "env_var":
			steps = append(steps, m.variableAdvice(kind, program.Env))
		case m.Meta.Terminal != nil:
			steps = append(steps, m.commandAdvice(program, m.Meta.Terminal.Command, m.Meta.Terminal.Args))
		case m.Type == "terminal":
			// The person's own arguments are for a conversation, and may not go with a sign-in.
			program.Args = m.Args
			argv := kind.Argv(program)
			steps = append(steps, m.commandAdvice(program, argv[0], argv[1:]))
		}
	}
	return slices.DeleteFunc(slices.Compact(steps), func(step string) bool { return step == "" })
}

func (m authMethod) commandAdvice(program launchspec.Program, command string, args []string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		words = append(words, name+"="+m.Env[name])
	}
	if len(words) > 0 {
		words = slices.Insert(words, 0, "env")
	}
	words = slices.Concat(words, []string{command}, args)
	// The advice goes into the pane's record, and a profile's arguments may hold a secret.
	var shown []string
	for i, word := range words {
		if i > 0 && launchspec.EndsInSecret(words[i-1:i+1]) && !slices.Contains(shown[i-1:], "SECRET") {
			word = "SECRET"
		}
		shown = append(shown, word)
	}
	advice := `run "` + launchspec.ShellJoin(shown) + `" in a terminal`
	if len(program.Env.Set) > 0 {
		advice += " that has the variables of the profile's env.set"
	}
	return advice
}

func (m authMethod) variableAdvice(kind launchspec.ACP, policy launchspec.EnvPolicy) string {
	var required, optional []string
	if m.VarName != "" {
		required = append(required, m.VarName)
	}
	for _, variable := range m.Vars {
		if variable.Optional {
			optional = append(optional, variable.Name)
		} else {
			required = append(required, variable.Name)
		}
	}
	all := slices.Concat(required, optional)
	if len(all) == 0 {
		return ""
	}
	advice := "export " + cmp.Or(strings.Join(required, " and "), strings.Join(optional, " or "))
	if len(required) > 0 && len(optional) > 0 {
		advice += " (and if needed " + strings.Join(optional, ", ") + ")"
	}
	passed := slices.Concat(kind.Needs(nil), policy.Keep)
	withheld := slices.DeleteFunc(all, func(name string) bool { return launchspec.Matches(passed, name) })
	if len(withheld) > 0 && policy.Mode != launchspec.EnvInherit {
		advice += " and add " + strings.Join(withheld, ", ") + " to the profile's env.keep"
	}
	return advice
}
