package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/BurntSushi/toml"
	"github.com/google/renameio/v2"
)

// Set changes one key in the settings file, and leaves every other byte of it
// as it is. The file is written only if it would then load.
func Set(path, dotted, text string) error {
	scratch := Defaults()
	n, key, err := scratch.find(dotted)
	if err != nil {
		return err
	}
	if err := setFromText(n, text); err != nil {
		return fmt.Errorf("%s cannot be %q: %w", key, text, err)
	}

	path = behindLinks(path)
	unlock, err := lockFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()
	content, err := read(path)
	if err != nil {
		return err
	}
	if _, err := decode(content, new(map[string]toml.Primitive)); err != nil {
		return (&reader{path: path}).locate(err)
	}
	content = edit(content, key, n.get().TOML())
	if err = CheckBounds(path, content); err == nil {
		_, err = parse(path, content)
	}
	if err != nil {
		return fmt.Errorf("nothing was changed, since the file would not load: %w", err)
	}
	return renameio.WriteFile(path, []byte(content), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// behindLinks returns the file that path leads to, which need not exist yet, so
// that a settings file which is a link, as among dotfiles, stays one.
func behindLinks(path string) string {
	const mostLinks = 40 // A loop is for the read to report.
	for range mostLinks {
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

// setFromText stores a value given on a command line. Text needs no quotes
// there, and a list of one item, or of items with commas between, no brackets.
func setFromText(n node, text string) error {
	var literal struct{ V any }
	_, err := toml.Decode("V = "+text, &literal)
	switch n.get().value.(type) {
	case bool:
		_, _ = toml.Decode("V = "+strings.ToLower(text), &literal)
	case string:
		if _, quoted := literal.V.(string); !quoted {
			literal.V = text
		}
	default:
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

// lockFolder keeps two edits at once from losing one another.
func lockFolder(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) // Not every file system has locks.
	return func() { folder.Close() }, nil
}
