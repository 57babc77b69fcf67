package records

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/berth/berth/sidecar"
)

var errDamaged = errors.New("the file is damaged")

// Salvaged reports whether the record stands in for one that was damaged or
// lost. It has only what the pane's sidecar can tell, so not what to launch.
func (r Record) Salvaged() bool { return r.Dir == "" }

func aside(path string) string { return path + ".damaged" }

// load reads a record. For a damaged one, which it sets aside, it returns a
// stand-in, so that an agent which still runs can be reached and stopped. So it
// does for a folder without one, which a crash leaves as a pane is opened.
func (s Store) load(pane string) (record Record, err error) {
	path := s.path(pane)
	if err = readJSON(path, &record); err == nil && record.Pane != pane {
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

// Damage tells the person of a salvaged record, and what to do about it.
func (s Store) Damage(pane string) string {
	what := "is damaged, and set aside as " + aside(s.path(pane))
	if _, err := os.Stat(aside(s.path(pane))); err != nil {
		what = "is gone"
	}
	return fmt.Sprintf(`the record of %s %s; once the pane is stopped, "berth resume %[1]s --profile NAME" in its folder goes on with it, and "berth rm %[1]s" forgets it`, pane, what)
}
