package settings

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// This file edits TOML as text. It has no lexer: to learn where a statement or
// a comment ends, it asks the decoder whether a piece still means the same.

// A statement is a table's header, a key with its value, or a line of neither.
type statement struct {
	text string
	// table is the table that the statement stands in, or opens.
	table toml.Key
	// key is the whole key of a value, and nil otherwise.
	key toml.Key
}

func statements(content string) []statement {
	var all []statement
	var table toml.Key
	pending := ""
	for line := range strings.Lines(content) {
		pending += line
		if _, ok := meaning(pending); !ok {
			continue
		}
		s := statement{text: pending, table: table}
		if key, ok := firstKey(pending); ok && strings.HasPrefix(strings.TrimSpace(pending), "[") {
			table, s.table = key, key
		} else if ok {
			s.key = slices.Concat(table, key)
		}
		all, pending = append(all, s), ""
	}
	return all
}

// meaning decodes a piece of TOML.
func meaning(piece string) (value any, ok bool) {
	_, err := toml.Decode(piece, &value)
	return value, err == nil
}

// edit returns content, which is valid TOML, with key set to a literal.
func edit(content string, key toml.Key, literal string) string {
	if rest, ok := strings.CutPrefix(content, bom); ok {
		return bom + edit(rest, key, literal)
	}
	newline := "\n"
	if strings.Contains(content, "\r\n") {
		newline = "\r\n"
	}
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += newline
	}
	all, table := statements(content), key[:len(key)-1]
	join := func() (content string) {
		for _, s := range all {
			content += s.text
		}
		return content
	}
	for i, s := range all {
		if s.key != nil && shared(s.key, key) == len(s.key) {
			all[i].text = replaceValue(s.text, key, len(s.key), literal, newline)
			return join()
		}
	}
	for i, s := range slices.Backward(all) {
		inReach := shared(s.table, table) == len(s.table)
		isHeader := s.key == nil && strings.HasPrefix(strings.TrimSpace(s.text), "[")
		// The key goes in its own table, or beside a dotted key that opened it.
		if inReach && (len(s.table) == len(table) && (isHeader || s.key != nil) || shared(s.key, table) == len(table)) {
			all[i].text += key[len(s.table):].String() + " = " + literal + newline
			return join()
		}
	}
	if content != "" {
		content += newline
	}
	return content + "[" + table.String() + "]" + newline + key[len(table):].String() + " = " + literal + newline
}

// isPart reports whether name spells part n of key. The second part of the key of a profile,
// a host or the like is the person's own name for it, where letter case counts.
func isPart(name string, key toml.Key, n int) bool {
	if name == key[n] || !strings.EqualFold(name, key[n]) {
		return name == key[n]
	}
	scratch := Defaults()
	return n != 1 || scratch.schema().keys[key[0]].named == nil
}

// shared counts the leading parts that two keys have in common.
func shared(a, b toml.Key) (n int) {
	for n < min(len(a), len(b)) && isPart(a[n], b, n) {
		n++
	}
	return n
}

// replaceValue rewrites a key and value. The parts of key from depth on are
// inside an inline table. Comments from within the old value move above it.
func replaceValue(text string, key toml.Key, depth int, literal, newline string) string {
	head := text
	for i, char := range text {
		if _, ok := meaning(text[:i] + "= 0"); char == '=' && ok {
			head = text[:len(text)-len(strings.TrimLeft(text[i+1:], " \t"))]
			break
		}
	}
	if depth < len(key) {
		var old struct{ V any }
		_, _ = toml.Decode("V = "+text[len(head):], &old)
		literal = setInline(old.V, key, depth, literal)
	}
	whole, _ := meaning(text)
	above, after, offset := "", "", 0
	for line := range strings.Lines(text) {
		end := offset + len(strings.TrimRight(line, "\r\n"))
		for i := offset; i < end; i++ {
			if text[i] != '#' {
				continue
			}
			if without, ok := meaning(text[:i] + text[end:]); !ok || !reflect.DeepEqual(without, whole) {
				continue
			}
			if offset+len(line) == len(text) {
				after = text[len(strings.TrimRight(text[:i], " \t")):end]
			} else {
				above += text[i:end] + newline
			}
			break
		}
		offset += len(line)
	}
	return above + head + literal + after + newline
}

// setInline spells a decoded table on one line, with key set inside it. The
// table is the one that the first depth parts of key name.
func setInline(value any, key toml.Key, depth int, literal string) string {
	if depth == len(key) {
		return literal
	}
	table, _ := value.(map[string]any)
	names := slices.Sorted(maps.Keys(table))
	hit := slices.IndexFunc(names, func(name string) bool { return isPart(name, key, depth) })
	if hit < 0 {
		hit, names = len(names), append(names, key[depth])
	}
	return braces(names, func(name string) string {
		if name == names[hit] {
			return setInline(table[name], key, depth+1, literal)
		}
		return inline(table[name])
	})
}

// inline spells a decoded value on one line.
func inline(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return braces(slices.Sorted(maps.Keys(value)), func(name string) string { return inline(value[name]) })
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = inline(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		return Value{value}.TOML()
	}
}

func braces(names []string, spell func(name string) string) string {
	entries := make([]string, len(names))
	for i, name := range names {
		entries[i] = toml.Key{name}.String() + " = " + spell(name)
	}
	return "{ " + strings.Join(entries, ", ") + " }"
}
