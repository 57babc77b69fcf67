package chat

import "testing"

func (d *desk) Command(text string) { d.did("command " + text) }

func deskWithMenu(t *testing.T) *desk {
	d := newDesk(t, 50, 12)
	d.Offer(Menu{
		Settings: []Setting{
			{Name: "fast", Value: "off"},
			{Name: Model, Value: "small", Choices: []Choice{{"small", "Small", "Cheap"}, {"large", "Big", ""}}},
			{Name: Mode, Value: "plan"},
		},
		Commands: []Command{
			{Name: "compact", Hint: "[focus]", Description: "Summarize\x1b[2J"}, {Name: "context"}, {Name: "model"},
		},
		NextMode: func() { d.did("next mode") },
	})
	return d
}

func TestCommandsAreSuggestedAndCompleted(t *testing.T) {
	d := deskWithMenu(t)
	d.shows("mode plan · model small", ">")
	d.keys("/c")
	d.shows("  /compact  [focus] Summarize␛[2J", "  /context", "> /c")
	d.keys("\t")
	d.shows("  /compact  [focus] Summarize␛[2J", "  /context", "> /co")
	d.keys("\t")
	d.keys("the tests\r/model\t")
	d.shows("  /model small  Cheap", "  /model large  Big", "> /model")
	d.keys("l\t\r\x1b[Z")
	d.asked("command /compact the tests", "command /model large", "next mode")
}

func TestOnlyThePersonsCommandIsRun(t *testing.T) {
	d := deskWithMenu(t)
	d.keys("/etc/hosts is wrong\r /compact\r")
	d.KeysOfPane([]byte("/mode yolo\r\x1b[Z"))
	d.asked("submit /etc/hosts is wrong", "submit  /compact", "submit /mode yolo")
}

func TestEnterAfterASlashListsEveryCommand(t *testing.T) {
	d := newDesk(t, 50, 12)
	d.Offer(Menu{Commands: []Command{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}, {Name: "f"},
		{Name: "g"}}})
	d.keys("/")
	d.shows("  /a", "  /b", "  /c", "  /d", "  /e", "  /f", "  … and 1 more; Enter lists all", "> /")
	d.keys("\r")
	d.shows("  /a", "  /b", "  /c", "  /d", "  /e", "  /f", "  /g", "", ">")
	d.asked()
}
