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
	const bom = "\uFEFF"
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
			all[i].text = replaceValue(s.text, key[len(s.key):], literal, newline)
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

// shared counts the leading parts that two keys have in common. The second part
// of a profile's key is the person's own name for it, where letter case counts.
func shared(a, b toml.Key) (n int) {
	for n < min(len(a), len(b)) && (a[n] == b[n] || strings.EqualFold(a[n], b[n]) && (n != 1 || b[0] != "profiles")) {
		n++
	}
	return n
}

// replaceValue rewrites a key and value. inner is the rest of the key, if the
// value is an inline table. Comments from within the old value move above it.
func replaceValue(text string, inner toml.Key, literal, newline string) string {
	head := text
	for i, char := range text {
		if _, ok := meaning(text[:i] + "= 0"); char == '=' && ok {
			head = text[:len(text)-len(strings.TrimLeft(text[i+1:], " \t"))]
			break
		}
	}
	if len(inner) > 0 {
		var old struct{ V any }
		_, _ = toml.Decode("V = "+text[len(head):], &old)
		literal = inline(old.V, inner, literal)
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

// inline spells a decoded value on one line, with the key inside it set.
func inline(value any, key toml.Key, literal string) string {
	table, isTable := value.(map[string]any)
	if !isTable && len(key) == 0 {
		return Value{value}.TOML()
	}
	var entries []string
	found := len(key) == 0
	entry := func(name string, old any, hit bool) {
		spelled := literal
		if !hit {
			spelled = inline(old, nil, "")
		} else if len(key) > 1 {
			spelled = inline(old, key[1:], literal)
		}
		entries = append(entries, toml.Key{name}.String()+" = "+spelled)
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		hit := !found && strings.EqualFold(name, key[0])
		found = found || hit
		entry(name, table[name], hit)
	}
	if !found {
		entry(key[0], nil, true)
	}
	return "{ " + strings.Join(entries, ", ") + " }"
}
