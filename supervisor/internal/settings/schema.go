package settings

import (
	"errors"
	"fmt"
	"maps"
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
	// noun is what one of the named is called. complete, if set, finishes one
	// that has been read.
	noun     string
	complete func(name string) error
	// unknown, if set, gets the warning about a key that the table does not have.
	unknown *error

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
		"notify":      {keys: table{"tmux": boolean(&s.Notify.Tmux), "command": list(&s.Notify.Command, nil)}},
		"checkpoints": {keys: table{"enabled": boolean(&s.Checkpoints)}},
		"profiles":    namedTable("profile", s.Profiles, s.profileSchema, (*Profile).complete),
		"services":    namedTable("service", s.Services, s.serviceSchema, (*Service).complete),
		"hosts":       namedTable("host", s.Hosts, s.hostSchema, (*Host).complete),
		"files":       s.filesSchema(),
		"targets":     namedTable("target", s.Targets, s.targetSchema, (*Target).complete),
	}}
}

// namedTable is a table of tables whose names the person chooses. schema adds
// the one that it is asked for to all. complete may be nil.
func namedTable[T any](noun string, all map[string]*T, schema func(name string) node, complete func(*T) error) node {
	n := node{noun: noun, named: schema, names: func() []string { return slices.Sorted(maps.Keys(all)) }}
	if complete != nil {
		n.complete = func(name string) error { return complete(all[name]) }
	}
	return n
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
	kind := choice(&profile.Kind, kinds...)
	setKind := kind.set
	kind.set = func(value any) error {
		profile.kindGiven = true
		return setKind(value)
	}
	return node{keys: table{
		"kind":    kind,
		"command": text(&profile.Command, nil),
		"args":    list(&profile.Args, nil),
		"lane":    choice(&profile.Lane, launchspec.LaneTerminal, launchspec.LaneChat, launchspec.LaneACP),
		"grant":   choice(&profile.Grant, api.GrantTab, api.GrantManage),
		"host":    text(&profile.Host, nil),
		"env":     envSchema(&profile.Env),

		"services": list(&profile.Services, checkServiceName),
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
				var words []string
				for _, choice := range choices {
					words = append(words, string(choice))
				}
				return fmt.Errorf("it must be one of %s", strings.Join(words, ", "))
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
