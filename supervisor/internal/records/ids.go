package records

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar/home"
)

// IDs is the numbers of the last pane and the last tab. No id is used twice.
type IDs struct {
	Version int `json:"version"`
	Pane    int `json:"pane"`
	Tab     int `json:"tab"`
}

// markerFormat names an empty file that says what ids.json does. A name cannot
// be damaged as content can, and needs no room on a full disk.
const markerFormat = "ids.p%d.t%d"

// markers returns the ids of each such file, by its name.
func (s Store) markers() map[string]IDs {
	markers := map[string]IDs{}
	for _, name := range home.Names(string(s.Home)) {
		var ids IDs
		if _, err := fmt.Sscanf(name, markerFormat, &ids.Pane, &ids.Tab); err == nil {
			markers[name] = ids
		}
	}
	return markers
}

// note keeps the ids given out so far.
func (s Store) note(used IDs) error {
	name := fmt.Sprintf(markerFormat, used.Pane, used.Tab)
	if err := os.WriteFile(s.Home.Path(name), nil, 0o600); err != nil {
		return err
	}
	// This write is synced, which makes the marker last too.
	used.Version = Version
	_ = writeJSON(s.Home.Path("ids.json"), used)
	for older := range s.markers() {
		if older != name {
			_ = os.Remove(s.Home.Path(older))
		}
	}
	return nil
}

// UsedIDs returns the ids given out so far.
func (s Store) UsedIDs(all []Record) IDs {
	var ids IDs
	_ = readJSON(s.Home.Path("ids.json"), &ids) // There is none until a pane is removed.
	for _, marker := range s.markers() {
		ids.Pane, ids.Tab = max(ids.Pane, marker.Pane), max(ids.Tab, marker.Tab)
	}
	// A folder counts even if its record cannot be read.
	for _, pane := range home.Names(s.Home.Path("panes")) {
		ids.Pane = max(ids.Pane, number(pane))
	}
	for _, record := range all {
		ids.Tab = max(ids.Tab, number(record.Tab))
		if record.Moving != nil {
			ids.Pane = max(ids.Pane, number(record.Moving.To))
		}
	}
	return ids
}

// NextPane gives out a pane's id.
func (ids *IDs) NextPane() string {
	ids.Pane++
	return "p" + strconv.Itoa(ids.Pane)
}

// NextTab gives out a tab's id.
func (ids *IDs) NextTab() string {
	ids.Tab++
	return "t" + strconv.Itoa(ids.Tab)
}

// IsID reports whether text has the form of a pane's or a tab's id.
func IsID(text string) bool {
	return len(text) > 1 && (text[0] == 'p' || text[0] == 't') && strings.Trim(text[1:], "0123456789") == ""
}

func number(id string) int {
	n, _ := strconv.Atoi(strings.TrimLeft(id, "pt"))
	return n
}
