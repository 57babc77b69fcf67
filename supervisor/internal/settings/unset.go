package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Unset removes a key, or a table with all its keys, from the settings file, and reports whether the file had it.
// Comments stay. The key may be one that berth does not know. The file is written only if it would then load,
// and no profile or target would lose its service or host.
func Unset(path, dotted string) (removed bool, _ error) {
	key := parseKey(dotted)
	if key == nil {
		return false, fmt.Errorf("%q is not a key, such as mcp.enabled", dotted)
	}
	err := rewrite(path, func(content string) (string, error) {
		edited, err := editValid(path, content, func() (string, error) { return remove(content, key) })
		removed = edited != content
		if err == nil && removed {
			err = checkUnused(path, edited, key)
		}
		return edited, err
	})
	if err != nil || removed {
		return removed, err
	}
	scratch := Defaults()
	n := scratch.schema()
	for _, name := range key {
		child, _, known := n.child(name)
		if !known {
			return false, fmt.Errorf("unknown key %s; the nearest known one is %s", dotted, nearest(scratch, key))
		}
		n = child
	}
	return false, nil
}

// checkUnused refuses content, from which key was removed, if it still names a table that went with key.
func checkUnused(path, content string, key toml.Key) error {
	config, _ := parse(path, content) // If it does not load, rewrite says so.
	var uses []string
	for _, r := range config.brokenReferences() {
		if hasPrefix(r.to, key) || hasPrefix(key, r.to) {
			uses = append(uses, r.String())
		}
	}
	if len(uses) > 0 {
		return fmt.Errorf(`nothing was changed, since %s; change that first, or both with "berth config edit"`,
			strings.Join(uses, ", and "))
	}
	return nil
}

// remove returns content without key and all below it.
func remove(original string, key toml.Key) (string, error) {
	if rest, ok := strings.CutPrefix(original, bom); ok {
		edited, err := remove(rest, key)
		return bom + edited, err
	}
	content, newline := wholeLines(original)
	all, err := statements(content)
	if err != nil {
		return "", err
	}
	changed := false
	// left and lost say whether the table that is being passed, from its end, has kept a key and lost one.
	var left, lost bool
	for _, s := range slices.Backward(all) {
		before := content
		switch {
		case s.key == nil:
			// The empty table of a name would still declare it, and an empty profile does not load.
			if hasPrefix(s.table, key) || lost && !left && len(s.table) > 1 {
				content = s.without(content, newline)
			}
			left, lost = false, false
		case hasPrefix(s.key, key):
			content, lost = s.without(content, newline), true
		case hasPrefix(key, s.key):
			value, err := s.value(content)
			switch {
			case err != nil:
				return "", err
			case !removeInline(value, key, len(s.key)):
				left = true
			case len(value.(map[string]any)) == 0:
				content, lost = s.without(content, newline), true
			default:
				content, left = s.withValue(content, inline(value), newline), true
			}
		default:
			left = true
		}
		changed = changed || content != before
	}
	if !changed {
		return original, nil
	}
	return content, nil
}

// without takes the statement out, and leaves each of its comments on a line of its own.
func (s statement) without(content, newline string) string {
	above := content[:s.start]
	for _, comment := range append(s.comments, s.trailing) {
		if comment != "" {
			above += comment + newline
		}
	}
	return above + content[s.end:]
}

// removeInline deletes key from the decoded table that its first depth parts name, along with the tables that this
// leaves empty. It reports whether the key was there.
func removeInline(value any, key toml.Key, depth int) (removed bool) {
	table, _ := value.(map[string]any)
	for _, name := range slices.Collect(maps.Keys(table)) {
		last := depth == len(key)-1
		if !isPart(name, key, depth) || !last && !removeInline(table[name], key, depth+1) {
			continue
		}
		removed = true
		if inner, _ := table[name].(map[string]any); last || len(inner) == 0 {
			delete(table, name)
		}
	}
	return removed
}
