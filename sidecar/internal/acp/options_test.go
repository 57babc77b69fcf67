package acp

import (
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/question"
)

func TestAWordPicksOnlyAnOptionThatDoesNoMore(t *testing.T) {
	const refused, cancelled = "refused", "cancelled"
	for list, want := range map[string][3]string{
		"allow_always:A|allow_once:Y|reject_always:Never|reject_once:N": {"Y", "A", "N"},
		"allow_once:Y|reject_always:Never":                              {"Y", refused, cancelled},
		"allow_once:production|allow_once:staging":                      {refused, refused, cancelled},
		"allow_once:Yes, and auto-accept edits|later:Y":                 {refused, refused, cancelled},
		"allow_once:Bypass|allow_always:Clear context|allow_always:A":   {refused, "A", cancelled},
		"allow_always:Use auto mode|reject_once:N|reject_once:Stop":     {refused, refused, "N"},
		"allow_always:A|reject_always:Never":                            {refused, "A", cancelled},
		"allow_always:For this session|allow_always:Always allow":       {refused, "For this session", cancelled},
		`allow_always:Allow all "a" server tools|allow_always:This one`: {refused, "This one", cancelled},
	} {
		var offered options
		for option := range strings.SplitSeq(list, "|") {
			kind, name, _ := strings.Cut(option, ":")
			offered = append(offered, sdk.PermissionOption{
				Kind: sdk.PermissionOptionKind(kind), Name: name, OptionId: sdk.PermissionOptionId(name),
			})
		}
		asked := question.Question{Options: offered.shown()}
		picked := func(word string) string {
			reply, err := asked.Resolve(question.Answer{Picks: []string{word}})
			if err != nil {
				return refused
			}
			if selected := offered.response(reply).Outcome.Selected; selected != nil {
				return string(selected.OptionId)
			}
			return cancelled
		}
		if got := [3]string{picked("allow"), picked("always"), picked("deny")}; got != want {
			t.Errorf("of %s, allow, always and deny pick %q, want %q", list, got, want)
		}
		for i, option := range offered {
			if got := picked(question.Place(i)); got != option.Name {
				t.Errorf("of %s, number %d picks %q", list, i+1, got)
			}
		}
	}
}
