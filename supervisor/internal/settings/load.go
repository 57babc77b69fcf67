package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/BurntSushi/toml"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// Load reads the settings file. A file that does not exist gives the defaults.
func Load(path string) (Settings, error) {
	content, err := Text(path)
	if err != nil {
		return Settings{}, err
	}
	return parseWithinBounds(path, content)
}

func parseWithinBounds(path, content string) (Settings, error) {
	if err := CheckBounds(path, content); err != nil {
		return Settings{}, err
	}
	return parse(path, content)
}

// Text returns the content of the settings file, which need not load. A file that does not exist is empty.
func Text(path string) (string, error) {
	// O_NONBLOCK keeps a FIFO in the file's place from hanging every launch.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return "", CheckBounds(path, string(content))
	}
	return string(content), err
}

// A reader walks a decoded file along the schema.
type reader struct {
	path     string
	meta     toml.MetaData
	settings Settings
	// seen maps each value's key, as the schema spells it, to its spelling here.
	seen map[string]string
	// checks has those that need the whole file.
	checks []func() error
}

const bom = "\uFEFF"

// decode removes a byte order mark first. The decoder would skip it too, but then report columns that are off
// by three.
func decode(content string, into *map[string]toml.Primitive) (toml.MetaData, error) {
	meta, err := toml.Decode(strings.TrimPrefix(content, bom), into)
	// The decoder quotes a value that it cannot read, and a variable's may be a secret.
	if fault, ok := errors.AsType[toml.ParseError](err); ok &&
		strings.Contains(strings.ToLower(fault.LastKey), "env.set") {
		fault.Message = `env.set takes each variable once, as NAME = "text in quotes"`
		return meta, fault
	}
	return meta, err
}

func parse(path, content string) (Settings, error) {
	r := &reader{path: path, settings: DefaultsBeside(path), seen: map[string]string{}}
	var top map[string]toml.Primitive
	var err error
	r.meta, err = decode(content, &top)
	if err != nil {
		return Settings{}, r.locate(err)
	}
	if err := r.table(r.settings.schema(), nil, nil, top); err != nil {
		return Settings{}, err
	}
	for _, check := range r.checks {
		if err := check(); err != nil {
			return Settings{}, err
		}
	}
	return r.settings, nil
}

// table reads a table. key is its key as the file spells it, and known as the
// schema does: keys may be in any letter case.
func (r *reader) table(schema node, key, known toml.Key, entries map[string]toml.Primitive) error {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry, key := entries[name], append(slices.Clip(key), name)
		child, spelled, ok := schema.child(name)
		if !ok && len(r.settings.Warnings) >= maxUnknownKeys {
			return fmt.Errorf("%s: it has more than %d unknown keys, and may be another program's file",
				r.path, maxUnknownKeys)
		}
		if !ok {
			unknown := fmt.Errorf("unknown key %s; the nearest known one is %s", key, nearest(r.settings, key))
			r.settings.Warnings = append(r.settings.Warnings, r.at(entry, unknown).Error())
			if schema.unknown != nil {
				*schema.unknown = r.at(entry, unknown)
			}
			continue
		}
		if err := r.entry(child, key, append(slices.Clip(known), spelled), entry); err != nil {
			return err
		}
		if schema.complete != nil {
			if err := schema.complete(name); err != nil {
				return r.at(entry, fmt.Errorf("%s: %w", key, err))
			}
		}
	}
	return nil
}

func (r *reader) entry(schema node, key, known toml.Key, entry toml.Primitive) error {
	var value any
	if err := r.meta.PrimitiveDecode(entry, &value); err != nil {
		return r.locate(err)
	}
	if !schema.isTable() {
		if other, twice := r.seen[known.String()]; twice {
			return r.at(entry, fmt.Errorf("%s is also set as %s; keep one", key, other))
		}
		r.seen[known.String()] = key.String()
		located := func(err error) error {
			if err == nil {
				return nil
			}
			return r.at(entry, fmt.Errorf("%s: %w", key, err))
		}
		if schema.verify != nil {
			r.checks = append(r.checks, func() error { return located(schema.verify(r.settings)) })
		}
		return located(schema.set(value))
	}
	var entries map[string]toml.Primitive
	if _, isTable := value.(map[string]any); !isTable || r.meta.PrimitiveDecode(entry, &entries) != nil {
		return r.at(entry, fmt.Errorf("%s must be a table, such as [%[1]s]", key))
	}
	return r.table(schema, key, known, entries)
}

// child returns the node for a key of a table, and the key's proper spelling.
func (n node) child(name string) (child node, spelled string, ok bool) {
	if n.named != nil {
		return n.named(name), name, true
	}
	child, ok = n.keys[strings.ToLower(name)]
	return child, strings.ToLower(name), ok
}

// completeProfile infers a profile's kind from its command, if the file does not give one.
func (s *Settings) completeProfile(p *Profile) error {
	// A profile named "codex" or "hermes" may well run something else.
	saysACP := p.keepsACPKind() || p.Lane == launchspec.LaneACP
	if p.builtInKind != "" && p.Command != "" && !p.kindGiven && !saysACP {
		p.Kind = ""
	}
	if p.Kind == "" {
		if p.Command == "" {
			return errors.New("a profile needs a kind or a command, unless its name is exactly that of a built-in one")
		}
		p.Kind = launchspec.Command{}.Name()
		// A command that can speak ACP is more often run for its own interface.
		if name := filepath.Base(p.Command); s.hasOwnInterface(name) {
			p.Kind = name
		}
		p.Guessed = p.Kind != sidecar.Kinds()[0].Name()
	}
	if p.builtInKind != "" {
		p.BuiltIn, p.Unlisted = p.Kind == p.builtInKind, false
	}
	return nil
}

// A failingValue fails to decode, which is the only way to make the decoder report a value's position.
type failingValue struct{ error }

func (r *failingValue) UnmarshalTOML(any) error { return r.error }

// at returns err with the position of an entry.
func (r *reader) at(entry toml.Primitive, err error) error {
	// A table that only a dotted key opens has no position, but that key has.
	var inner map[string]toml.Primitive
	located := r.meta.PrimitiveDecode(entry, &failingValue{err})
	parsed, _ := errors.AsType[toml.ParseError](located)
	if parsed.Position.Line == 0 && r.meta.PrimitiveDecode(entry, &inner) == nil && len(inner) > 0 {
		return r.at(inner[slices.Min(slices.Collect(maps.Keys(inner)))], err)
	}
	return r.locate(located)
}

func (r *reader) locate(err error) error {
	if parsed, ok := errors.AsType[toml.ParseError](err); ok {
		return fmt.Errorf("%s:%d:%d: %s", r.path, parsed.Position.Line, parsed.Position.Col, parsed.Message)
	}
	return fmt.Errorf("%s: %w", r.path, err)
}

// Each of these is far more than any settings need.
const (
	maxFileSize    = 256 << 10
	maxDepth       = 8
	maxKeyLength   = 256
	maxUnknownKeys = 100
)

// tokens matches a string, a comment, or a character that gives TOML its shape.
var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)"""(?:[^\\]|\\.)*?"{3,5}|'''.*?'{3,5}|` +
		`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#[^\n]*|[][{}=,.\n]`)
})

// CheckBounds refuses TOML that is not safe to decode. The decoder stores the whole path of every key, so a
// small file could take gigabytes.
func CheckBounds(path, content string) error {
	if len(content) > maxFileSize {
		return fmt.Errorf("%s: the file is larger than %d KiB", path, maxFileSize>>10)
	}
	// word is the offset after the last token that cannot be part of a key.
	var word, dots, depth int
	inValue := false
	for _, at := range tokens().FindAllStringIndex(content, -1) {
		piece, problem := content[at[0]], ""
		switch piece {
		case '.':
			dots++
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		endsKey := piece == '=' || piece == ']' && !inValue
		if dots >= maxDepth || depth > maxDepth {
			problem = fmt.Sprintf("it is nested more than %d deep", maxDepth)
		} else if endsKey && len(strings.TrimSpace(content[word:at[0]])) > maxKeyLength {
			problem = fmt.Sprintf("a key is longer than %d bytes", maxKeyLength)
		}
		if problem != "" {
			return fmt.Errorf("%s:%d: %s", path, 1+strings.Count(content[:at[0]], "\n"), problem)
		}
		inValue = piece == '=' || inValue && (piece != '\n' || depth > 0)
		if strings.IndexByte(`."'`, piece) < 0 {
			word, dots = at[1], 0
		}
	}
	return nil
}
