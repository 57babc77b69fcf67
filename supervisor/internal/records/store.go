package records

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
)

// A Store is the records of one state folder.
type Store struct{ Home home.Home }

func (s Store) path(pane string) string { return filepath.Join(s.Home.PaneDir(pane), "record.json") }

// Load returns a record for every pane's folder, oldest first, and an error for
// each that it cannot read, or not in this format. Those are left as they are.
func (s Store) Load() (all []Record, unread map[string]error) {
	unread = map[string]error{}
	entries, _ := os.ReadDir(s.Home.Path("panes"))
	for _, entry := range entries {
		if !entry.IsDir() || !IsID(entry.Name()) {
			continue
		}
		if record, err := s.load(entry.Name()); err != nil {
			unread[entry.Name()] = err
		} else {
			record.Queue = s.loadQueue(record.Pane)
			all = append(all, record)
		}
	}
	slices.SortFunc(all, func(a, b Record) int { return cmp.Compare(number(a.Pane), number(b.Pane)) })
	return all, unread
}

// Save writes a record.
func (s Store) Save(record Record) error {
	record.Version, record.Status = Version, record.Status.Storable()
	if record.Host != "" {
		record.Version = hostedVersion
	}
	return writeJSON(s.path(record.Pane), record)
}

// Remove deletes everything that is kept for a pane. The ids given out so far
// are noted first, since the pane's folder was the proof that its own was used.
func (s Store) Remove(pane string, used IDs) error {
	if err := s.note(used); err != nil {
		return err
	}
	return os.RemoveAll(s.Home.PaneDir(pane))
}

func readJSON(path string, value any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var header struct{ Version int }
	if err := json.Unmarshal(content, &header); err == nil && header.Version > hostedVersion {
		return fmt.Errorf("%s has format %d, and this berth reads up to %d; it is left as it is, for a newer berth",
			path, header.Version, hostedVersion)
	}
	if header.Version < Version || json.Unmarshal(content, value) != nil {
		return errDamaged
	}
	return nil
}

func writeJSON(path string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return home.WriteFile(path, append(content, '\n'), 0o600)
}

var errDamaged = errors.New("the file is damaged")

// Salvaged reports whether the record stands in for one that was damaged or
// lost. It has only what the pane's sidecar can tell, so not what to launch.
func (r Record) Salvaged() bool { return r.Dir == "" }

func aside(path string) string { return path + ".damaged" }

// load reads a record. For a damaged one, which it sets aside, it returns a
// stand-in, so that an agent which still runs can be reached and stopped. It does
// the same for a folder without a record, which a crash can leave as a pane is opened.
func (s Store) load(pane string) (record Record, err error) {
	path := s.path(pane)
	err = readJSON(path, &record)
	if err == nil && record.Pane != pane {
		err = errDamaged
	}
	standIn := Record{Pane: pane, Created: time.Now(), Status: sidecar.Status{State: sidecar.Starting}}
	switch {
	case errors.Is(err, errDamaged):
		return standIn, os.Rename(path, aside(path))
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(aside(path))
		standIn.Opening = err != nil
		return standIn, nil
	default:
		return record, err
	}
}

// Damage returns the error that tells the person what to do about a salvaged record.
func (s Store) Damage(pane string) error {
	what := "is damaged, and set aside as " + aside(s.path(pane))
	if _, err := os.Stat(aside(s.path(pane))); err != nil {
		what = "is gone"
	}
	return fmt.Errorf(`the record of %s %s; once the pane is stopped, `+
		`"berth resume %[1]s --profile NAME" in its folder goes on with it, and "berth rm %[1]s" forgets it`,
		pane, what)
}
