package review

import (
	"regexp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
)

// askToSearch looks for plain text, in any case unless it has a capital.
func (m *model) askToSearch() {
	m.input = ui.NewInput("Search", "", func(text string, entered bool) tea.Cmd {
		if !entered {
			return nil
		}
		if text != "" {
			pattern := regexp.QuoteMeta(shown(text))
			if text == strings.ToLower(text) {
				pattern = "(?i)" + pattern
			}
			var err error
			m.sought, err = regexp.Compile(pattern)
			if err != nil {
				m.say("That is too long to search for.")
				return nil
			}
		}
		m.findNext(1)
		return nil
	})
}

// findNext moves to the next line, comment or file name that matches, and goes round at the end.
func (m *model) findNext(direction int) {
	if m.sought == nil {
		m.say("/ starts a search.")
		return
	}
	for distance := 1; distance <= len(m.rows); distance++ {
		i := (m.cursor + direction*distance + len(m.rows)) % len(m.rows)
		r := m.rows[i]
		if r.kind == fileRow {
			r.text = m.files[r.file].New.Path
		}
		if r.from == 0 && r.kind != remarkRow && m.sought.MatchString(r.text) {
			m.cursor = i
			return
		}
	}
	m.say("Nothing matches.")
}

// matchesIn returns the offsets of a code row's bytes that match the search.
func (m *model) matchesIn(r row) map[int]bool {
	if m.sought == nil {
		return nil
	}
	// A match may cross the row's ends, but a very long line is not searched whole for each of its rows.
	from, to := max(r.from-longestCode, 0), min(r.to+longestCode, len(r.text))
	matched := map[int]bool{}
	for _, match := range m.sought.FindAllStringIndex(r.text[from:to], -1) {
		for i := match[0]; i < match[1]; i++ {
			matched[from+i] = true
		}
	}
	return matched
}
