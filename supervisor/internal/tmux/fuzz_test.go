package tmux

import (
	"strings"
	"testing"
)

// A folder's or a window's name comes through a survey as it is, and adds no pane.
func FuzzSurvey(f *testing.F) {
	const mark, end = "Q7MARK2OF4IT", "Z5END3OF6ALL"
	f.Add("/a\npane\t%9\n.", "#{pid}\n")
	f.Add("", ".\n")
	f.Add("", "pane"+mark+"1")
	f.Fuzz(func(t *testing.T, dir, name string) {
		values := map[string]string{"pane_id": "%1", "pane_current_path": dir, "window_name": name}
		output := "pane"
		for _, field := range new(Pane).fields(new(Survey)) {
			output += mark + values[field.format]
		}
		survey, err := readSurvey(output+end+"\n", mark, end)
		if strings.Contains(dir+name, mark) || strings.Contains(dir+name, end) {
			return // Nobody can know them beforehand.
		}
		if err != nil || len(survey.Panes) != 1 || survey.Panes[0].Dir != dir || survey.Panes[0].WindowName != name {
			t.Fatalf("got %+v: %v", survey.Panes, err)
		}
	})
}
