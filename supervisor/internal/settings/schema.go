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
	"github.com/berth/berth/supervisor/internal/prices"
)

// A node is a table of the settings file, or a value in one.
type node struct {
	// keys is set for a table with fixed keys. named is set for one whose keys the person chooses, and names
	// lists those.
	keys  table
	named func(name string) node
	names func() []string
	// noun is the word for an entry of a named table. complete finishes an entry that has been read.
	noun     string
	complete func(name string) error
	// unknown, if set, gets the warning about a key that the table does not have.
	unknown *error

	// set checks and stores a value as the TOML decoder gives it.
	set func(value any) error
	get func() Value
	// verify, if set, checks the value once the whole file has been read.
	verify func(Settings) error
	// words has the values that a list may have in place of items.
	words []string
	// secret marks a value that is shown only to the person.
	secret bool
	// number marks a value that is one, or else unset.
	number bool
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
			"default_profile": text(&s.Panes.DefaultProfile, nil),
			"detach_key":      text(&s.Panes.DetachKey, sidecar.CheckDetachKey),
			"stop_idle_after": duration(&s.Panes.StopIdleAfter),
		}},
		"notify": {keys: table{
			"tmux": boolean(&s.Notify.Tmux), "terminal": boolean(&s.Notify.Terminal),
			"command": list(&s.Notify.Command, nil),
		}},
		"checkpoints": {keys: table{"enabled": boolean(&s.Checkpoints)}},
		"profiles":    namedTable("profile", s.Profiles, s.profileSchema, newProfile, s.completeProfile),
		"services":    namedTable("service", s.Services, serviceSchema, newService, (*Service).complete),
		"hosts":       namedTable("host", s.Hosts, hostSchema, newHost, (*Host).complete),
		"targets":     namedTable("target", s.Targets, targetSchema, newTarget, (*Target).complete),
		"prices":      namedTable("price", s.Prices, priceSchema, newPrice, func(*prices.Price) error { return nil }),
		"files": {keys: table{
			"max_size":             size(&s.Files.MaxSize),
			"agents_read_anywhere": boolean(&s.Files.AgentsReadAnywhere),
		}},
	}}
}

// namedTable is a table of tables whose names the person chooses. Asking for a name that
// is not in all adds it. complete checks or finishes an entry that has been read.
func namedTable[T any](
	noun string, all map[string]*T, schema func(*T) node, create func(name string) *T, complete func(*T) error,
) node {
	return node{
		noun: noun,
		named: func(name string) node {
			if all[name] == nil {
				all[name] = create(name)
			}
			return schema(all[name])
		},
		names:    func() []string { return slices.Sorted(maps.Keys(all)) },
		complete: func(name string) error { return complete(all[name]) },
	}
}

func envSchema(env *launchspec.EnvPolicy) node {
	return node{keys: table{
		"mode": choice(&env.Mode, launchspec.EnvSecrets, launchspec.EnvStrict, launchspec.EnvInherit),
		"keep": list(&env.Keep, checkGlob),
		"drop": list(&env.Drop, checkGlob),
	}}
}

// variablesSchema is the table env.set. No error repeats a value.
func variablesSchema(set *launchspec.Environ) node {
	return node{
		names: func() []string { return set.Names() },
		named: func(name string) node {
			value := set.Get(name)
			variable := text(&value, func(value string) error {
				if strings.ContainsRune(value, 0) {
					return errors.New("a variable cannot hold a NUL byte")
				}
				*set = set.With(name, value)
				return sidecar.Kinds().CheckSettable(name)
			})
			variable.secret = true
			return variable
		},
	}
}

func newProfile(string) *Profile { return &Profile{Grant: api.GrantTab} }

func (s *Settings) profileSchema(profile *Profile) node {
	kind := choice(&profile.Kind, s.KindNames()...)
	setKind := kind.set
	kind.set = func(value any) error {
		profile.kindGiven = true
		if setKind(value) != nil {
			return kindChoices(s.KindNames())
		}
		return nil
	}
	env := envSchema(&profile.Env)
	env.keys["set"] = variablesSchema(&profile.Set)
	return node{keys: table{
		"kind":     kind,
		"command":  text(&profile.Command, nil),
		"args":     list(&profile.Args, nil),
		"lane":     choice(&profile.Lane, launchspec.LaneTerminal, launchspec.LaneChat, launchspec.LaneACP),
		"grant":    choice(&profile.Grant, api.GrantTab, api.GrantManage),
		"host":     text(&profile.Host, nil),
		"env":      env,
		"services": list(&profile.Services, checkServiceName),
		"on_limit": onLimitSchema(&profile.OnLimit),
	}}
}

func checkGlob(glob string) error {
	if _, err := path.Match(glob, ""); err != nil {
		return fmt.Errorf("%q is not a glob", glob)
	}
	return nil
}

// scalar binds a key to a bool or a string. check may be nil.
func scalar[T bool | string](to *T, wrongType string, check func(T) error) node {
	return node{
		get: func() Value { return Value{*to} },
		set: func(value any) error {
			typed, ok := value.(T)
			if !ok {
				return errors.New(wrongType)
			}
			*to = typed
			if check != nil {
				return check(typed)
			}
			return nil
		},
	}
}

func boolean(to *bool) node { return scalar(to, "it must be true or false, without quotes", nil) }

func text(to *string, check func(string) error) node {
	return scalar(to, "it must be text in quotes", check)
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
			*to = T(strings.ToLower(word))
			if !slices.Contains(choices, *to) {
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
			*to = 0
			if strings.EqualFold(word, off) {
				return nil
			}
			*to, err = time.ParseDuration(strings.ToLower(word))
			if err != nil || *to < 0 {
				return errors.New(`it must be "off" or a time such as "90m" or "8h"`)
			}
			return nil
		},
	}
}
