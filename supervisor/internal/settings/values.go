package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"

	"github.com/berth/berth/launchspec"
)

// A Value is one setting's value: a bool, a number, a string or a list of strings.
type Value struct{ value any }

// MarshalJSON writes the value alone.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.value) }

// TOML returns the value as the settings file spells it.
func (v Value) TOML() string {
	line, _ := toml.Marshal(struct{ V any }{v.value}) // These types cannot fail.
	return strings.TrimSpace(strings.TrimPrefix(string(line), "V = "))
}

// String returns the value for a script: text has no quotes.
func (v Value) String() string {
	if text, ok := v.value.(string); ok {
		return text
	}
	return v.TOML()
}

// An Entry is a key with the value in force.
type Entry struct {
	Key   string `json:"key"`
	Value Value  `json:"value"`
	// secret is set for a profile's variable.
	secret bool
}

// Redacted returns the entry without its value, if that is a profile's variable.
func (e Entry) Redacted() Entry {
	if e.secret {
		e.Value = Value{"(not shown in a pane)"}
	}
	return e
}

// Entries returns the keys with the values in force, sorted, without what a
// profile, or another named table, leaves unset.
func (s Settings) Entries() []Entry {
	var entries []Entry
	schema := s.schema()
	schema.walk(nil, func(key toml.Key, n node) {
		if n.isTable() || key[0] == "profiles" && s.Profiles[key[1]].Unlisted {
			return
		}
		if value := n.get().String(); schema.keys[key[0]].named == nil || n.secret ||
			value != "" && value != "[]" {
			entries = append(entries, Entry{key.String(), n.get(), n.secret})
		}
	})
	return entries
}

func (n node) walk(key toml.Key, visit func(toml.Key, node)) {
	names := slices.Sorted(maps.Keys(n.keys))
	if n.named != nil {
		names = n.names()
	}
	for _, name := range names {
		child, _, _ := n.child(name)
		key := append(slices.Clip(key), name)
		visit(key, child)
		child.walk(key, visit)
	}
}

// Get returns the value in force of a dotted key.
func (s Settings) Get(dotted string) (Entry, error) {
	if given := parseKey(dotted); len(given) > 1 {
		// find would add the table that the key names.
		if n, _, _ := s.schema().child(given[0]); n.named != nil && !slices.Contains(n.names(), given[1]) {
			if n.noun == "profile" {
				return Entry{}, noSuch(n.noun, given[1], s.ProfileNames())
			}
			return Entry{}, noSuch(n.noun, given[1], n.names())
		}
	}
	n, key, err := s.find(dotted)
	if err != nil {
		return Entry{}, err
	}
	return Entry{key.String(), n.get(), n.secret}, nil
}

// noSuch is the error for a name that is not in its table.
func noSuch(noun, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("there is no %s %q; the settings have no table [%[1]ss.NAME]", noun, name)
	}
	if noun == "profile" {
		known = append(slices.Clip(known), "and "+launchspec.RegistryChoices)
	}
	return fmt.Errorf("there is no %s %q; the %[1]ss are %[3]s", noun, name, strings.Join(known, ", "))
}

// find returns the value that a dotted key names, and the key's proper spelling.
func (s *Settings) find(dotted string) (node, toml.Key, error) {
	given := parseKey(dotted)
	if given == nil {
		return node{}, nil, fmt.Errorf("%q is not a key, such as mcp.enabled", dotted)
	}
	n := s.schema()
	var key toml.Key
	for _, name := range given {
		child, spelled, ok := n.child(name)
		if !ok {
			return node{}, nil, fmt.Errorf("unknown key %s; the nearest known one is %s", dotted, nearest(*s, given))
		}
		n, key = child, append(key, spelled)
	}
	if n.isTable() {
		return node{}, nil, fmt.Errorf(`%s is a table, not a value; "berth config" lists the keys`, dotted)
	}
	return n, key, nil
}

// nearest returns the known key that takes the fewest edits to reach. One with
// the same last part, in another table, counts as a single edit away.
func nearest(s Settings, key toml.Key) (best string) {
	if quoted := withQuotedModel(key); quoted != nil {
		return quoted.String()
	}
	const longest = 100
	given := strings.ToLower(key.String())
	given = given[:min(len(given), longest)]
	least := 0
	s.schema().walk(nil, func(known toml.Key, _ node) {
		edits := levenshtein.ComputeDistance(given, known.String())
		if len(known) <= 2 && strings.EqualFold(known[len(known)-1], key[len(key)-1]) {
			edits = min(edits, 2)
		}
		if best == "" || edits < least {
			best, least = known.String(), edits
		}
	})
	return best
}

func size(to *int) node {
	return node{
		get: func() Value { return Value{FormatSize(*to)} },
		set: func(value any) (err error) {
			word, _ := value.(string)
			if bytes, ok := value.(int64); ok {
				word = strconv.FormatInt(bytes, 10)
			}
			*to, err = ParseSize(word)
			return err
		},
	}
}

// ParseSize reads a cap such as "10MiB".
func ParseSize(text string) (int, error) {
	const largest = 256 << 20
	digits := strings.TrimRight(text, " BbIiKkMm")
	units := map[string]int{"": 1, "b": 1, "kib": 1 << 10, "mib": 1 << 20}
	unit := units[strings.ToLower(strings.TrimSpace(text[len(digits):]))]
	count, err := strconv.Atoi(digits)
	if err != nil || unit == 0 || count < 1 || count > largest/unit {
		return 0, fmt.Errorf(`it must be a size such as "512KiB" or "10MiB", of at most %s`, FormatSize(largest))
	}
	return count * unit, nil
}

// FormatSize is the reverse of [ParseSize].
func FormatSize(size int) string {
	switch {
	case size%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", size>>20)
	case size%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", size>>10)
	}
	return fmt.Sprintf("%d B", size)
}
