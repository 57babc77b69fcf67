package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// Set changes one key in the settings file, and leaves every other byte of it
// as it is. The file is written only if it would then load.
func Set(path, dotted, text string) error {
	scratch := DefaultsBeside(path)
	n, key, err := scratch.find(dotted)
	if err != nil {
		return err
	}
	if err := setFromText(n, text); err != nil && n.secret {
		return fmt.Errorf("%s: %w", key, err)
	} else if err != nil {
		return fmt.Errorf("%s cannot be %q: %w", key, text, err)
	}
	return rewrite(path, func(content string) (string, error) {
		return editValid(path, content, func() (string, error) { return edit(content, key, n.get().TOML()) })
	})
}

// editValid makes a change to content, unless that is not TOML.
func editValid(path, content string, change func() (string, error)) (string, error) {
	if err := CheckBounds(path, content); err != nil {
		return "", err
	}
	if _, err := decode(content, new(map[string]toml.Primitive)); err != nil {
		return "", (&reader{path: path}).locate(err)
	}
	edited, err := change()
	if err != nil {
		return "", fmt.Errorf("cannot edit %s: %w", path, err)
	}
	return edited, nil
}

// Replace writes the whole settings file, if that still has the text before and would then load.
func Replace(path, before, after string) error {
	return rewrite(path, func(content string) (string, error) {
		if content != before {
			return "", fmt.Errorf("%s has changed meanwhile", path)
		}
		return after, nil
	})
}

// Check returns why a file at path with that content would not load, or else its warnings.
func Check(path, content string) (warnings []string, _ error) {
	config, err := parseWithinBounds(path, content)
	for _, r := range config.brokenReferences() {
		config.Warnings = append(config.Warnings, fmt.Sprintf("%s: %s, which is not there", path, r))
	}
	return config.Warnings, err
}

// rewrite replaces the settings file with what change makes of it, if that differs and would load.
func rewrite(path string, change func(content string) (string, error)) error {
	file := followLinks(path)
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The lock on the folder keeps two edits at once from losing one another.
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	_ = lock.Lock() // Not every file system has locks.
	defer lock.Close()
	before, err := Text(file)
	if err != nil {
		return err
	}
	after, err := change(before)
	if err != nil {
		return err
	}
	if _, err := Check(path, after); err != nil {
		return fmt.Errorf("nothing was changed, since the file would not load: %w", err)
	}
	if after == before {
		return nil
	}
	return renameio.WriteFile(file, []byte(after), 0o600, renameio.WithTempDir(dir))
}

// followLinks returns the file that path leads to, which need not exist yet. A settings file that is a link, as
// is common with dotfiles, then stays a link.
func followLinks(path string) string {
	const maxLinks = 40 // Reading the file reports a loop.
	for range maxLinks {
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			path = filepath.Join(resolved, name)
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + "/" + target // Join would take ".." without looking at links.
		}
		path = target
	}
	return path
}

// setFromText stores a value from a command line. There, text needs no quotes, and a list can be written as
// items with commas between.
func setFromText(n node, text string) error {
	var literal struct{ V any }
	_, err := toml.Decode("V = "+text, &literal)
	form := n.get().value
	if n.words != nil && !slices.Contains(n.words, strings.ToLower(strings.Trim(text, `"'`))) {
		form = []string{}
	}
	if n.number {
		return n.set(literal.V)
	}
	switch form.(type) {
	case bool:
		_, _ = toml.Decode("V = "+strings.ToLower(text), &literal)
	case string:
		if _, quoted := literal.V.(string); !quoted {
			literal.V = text
		}
	default: // Every other setting is a list.
		if !strings.HasPrefix(text, "[") {
			items := []any{}
			for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
				items = append(items, strings.TrimSpace(item))
			}
			literal.V = items
		} else if err != nil {
			return errors.New(`it must be a list, such as ["a", "b"]`)
		}
	}
	return n.set(literal.V)
}
