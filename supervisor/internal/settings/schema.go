package settings

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// A node is a table of the settings file, or a value in one.
type node struct {
	// keys is a table with fixed keys, and named one whose keys the person
	// chooses; names lists the ones that it has.
	keys  table
	named func(name string) node
	names func() []string

	// set checks and stores a value as the TOML decoder gives it.
	set func(value any) error
	get func() Value
}

type table map[string]node

func (n node) isTable() bool { return n.set == nil }

// schema binds every key of the file to its place in s.
func (s *Settings) schema() node {
	return node{keys: table{
		"mcp": {keys: table{
			"enabled": boolean(&s.MCP.Enabled),
			"command": text(&s.MCP.Command, nil),
			"args":    list(&s.MCP.Args, nil),
			"approve": choice(&s.MCP.Approve, ApproveNone, ApproveRead, ApproveAll),
		}},
		"env": envSchema(&s.Env),
		"panes": {keys: table{
			"detach_key":      text(&s.Panes.DetachKey, sidecar.CheckDetachKey),
			"stop_idle_after": duration(&s.Panes.StopIdleAfter),
		}},
		"checkpoints": {keys: table{"enabled": boolean(&s.Checkpoints)}},
		"profiles":    {named: s.profileSchema, names: func() []string { return s.ProfileNames() }},
	}}
}

func envSchema(env *launchspec.EnvPolicy) node {
	return node{keys: table{
		"mode": choice(&env.Mode, launchspec.EnvSecrets, launchspec.EnvStrict, launchspec.EnvInherit),
		"keep": list(&env.Keep, checkGlob),
		"drop": list(&env.Drop, checkGlob),
	}}
}

func (s *Settings) profileSchema(name string) node {
	if s.Profiles[name] == nil {
		s.Profiles[name] = &Profile{Grant: api.GrantTab}
	}
	profile := s.Profiles[name]
	var kinds []string
	for _, kind := range launchspec.Kinds() {
		kinds = append(kinds, kind.Name())
	}
	return node{keys: table{
		"kind":    choice(&profile.Kind, kinds...),
		"command": text(&profile.Command, nil),
		"args":    list(&profile.Args, nil),
		"lane":    choice(&profile.Lane, launchspec.LaneTerminal, launchspec.LaneChat),
		"grant":   choice(&profile.Grant, api.GrantTab, api.GrantManage),
		"env":     envSchema(&profile.Env),
	}}
}

func checkGlob(glob string) error {
	if _, err := path.Match(glob, ""); err != nil {
		return fmt.Errorf("%q is not a glob", glob)
	}
	return nil
}

var errNotText = errors.New("it must be text in quotes")

func boolean(to *bool) node {
	return node{
		get: func() Value { return Value{*to} },
		set: func(value any) error {
			on, ok := value.(bool)
			if *to = on; !ok {
				return errors.New("it must be true or false, without quotes")
			}
			return nil
		},
	}
}

func text(to *string, check func(string) error) node {
	return node{
		get: func() Value { return Value{*to} },
		set: func(value any) error {
			word, ok := value.(string)
			if *to = word; !ok {
				return errNotText
			}
			if check != nil {
				return check(word)
			}
			return nil
		},
	}
}

func list(to *[]string, check func(string) error) node {
	return node{
		get: func() Value { return Value{append([]string{}, *to...)} },
		set: func(value any) error {
			items, ok := value.([]any)
			if !ok {
				return errors.New(`it must be a list, such as ["a", "b"]`)
			}
			*to = make([]string, len(items))
			for i, item := range items {
				if err := text(&(*to)[i], check).set(item); err != nil {
					return fmt.Errorf("item %d: %w", i+1, err)
				}
			}
			return nil
		},
	}
}

func choice[T ~string](to *T, choices ...T) node {
	return node{
		get: func() Value { return Value{string(*to)} },
		set: func(value any) error {
			word, _ := value.(string)
			if *to = T(strings.ToLower(word)); !slices.Contains(choices, *to) {
				return fmt.Errorf("it must be one of %q", choices)
			}
			return nil
		},
	}
}

func duration(to *time.Duration) node {
	const off = "off"
	return node{
		get: func() Value {
			if *to == 0 {
				return Value{off}
			}
			return Value{to.String()}
		},
		set: func(value any) (err error) {
			word, _ := value.(string)
			if *to = 0; strings.EqualFold(word, off) {
				return nil
			}
			if *to, err = time.ParseDuration(strings.ToLower(word)); err != nil || *to < 0 {
				return errors.New(`it must be "off" or a time such as "90m" or "8h"`)
			}
			return nil
		},
	}
}
