package records

import (
	"os"
	"strconv"
	"strings"
)

// IDs is the numbers of the last pane and the last tab. No id is used twice.
type IDs struct {
	Version int `json:"version"`
	Pane    int `json:"pane"`
	Tab     int `json:"tab"`
}

// UsedIDs returns the ids given out so far.
func (s Store) UsedIDs(all []Record) IDs {
	var ids IDs
	_ = readJSON(s.Home.Path("ids.json"), &ids) // There is none until a pane is removed.
	// A folder counts even if its record cannot be read.
	entries, _ := os.ReadDir(s.Home.Path("panes"))
	for _, entry := range entries {
		ids.Pane = max(ids.Pane, number(entry.Name()))
	}
	for _, record := range all {
		ids.Tab = max(ids.Tab, number(record.Tab))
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
