package form

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/question"
)

func parse(t *testing.T, properties, required string) Form {
	t.Helper()
	form, err := Parse("Who?", fmt.Appendf(nil, `{"properties": {%s}, "required": [%s]}`, properties, required))
	if err != nil {
		t.Fatal(err)
	}
	return form
}

func contentOf(form Form, replies ...question.Reply) string {
	content, _ := json.Marshal(form.Result(replies).Content)
	return string(content)
}

func says(text string) question.Reply   { return question.Reply{Text: text} }
func picks(picks ...int) question.Reply { return question.Reply{Picks: picks} }

func TestAReplyGetsItsFieldsTypeOrIsRefused(t *testing.T) {
	const few = `"type": "array", "maxItems": 2, "items": {"enum": ["a", "b", "c"]}`
	for _, c := range []struct {
		schema string
		reply  question.Reply
		want   string
	}{
		{`"type": "string"`, says("12"), `"12"`},
		{`"type": "string", "maxLength": 3`, says("süd"), `"süd"`},
		{`"type": "string", "minLength": 4`, says("süd"), "takes at least 4 characters"},
		{`"type": "string", "format": "email"`, says("Ann <a@example.com>"), "takes an email address"},
		{`"type": "string", "format": "uri"`, says("example.com"), "takes a URL"},
		{`"type": "string", "format": "date"`, says("2030-02-30"), "takes a date"},
		{`"type": "string", "format": "date"`, says("2030-02-28"), `"2030-02-28"`},
		{`"type": "string", "pattern": "^a"`, says("b"), "takes a text that matches ^a"},
		{`"type": "string", "pattern": "(?=a)", "format": "later"`, says("a"), `"a"`},
		{`"type": "integer"`, says("9007199254740993"), "9007199254740993"},
		{`"type": "integer"`, says("1.5"), "takes a whole number"},
		{`"type": "integer", "minimum": 1, "maximum": 1000000`, says("0"), "takes a whole number, 1 to 1000000"},
		{`"type": "integer", "default": 7`, picks(), "7"},
		{`"type": "number"`, says("-1.5"), "-1.5"},
		{`"type": "number"`, says("NaN"), "takes a number"},
		{`"type": "number"`, says("Inf"), "takes a number"},
		{`"type": "boolean", "default": true`, picks(1), "false"},
		{`"type": "string", "enum": ["a", "b"], "enumNames": ["A"]`, picks(1), `"b"`},
		{`"type": "string", "oneOf": [{"const": "a", "title": "A"}]`, picks(0), `"a"`},
		{few, picks(0, 2), `["a","c"]`},
		{few, picks(0, 1, 2), "takes at most 2 of its options"},
	} {
		form := parse(t, `"x": {`+c.schema+`}`, `"x"`)
		if err := form.Check(0, c.reply); err != nil {
			if !strings.HasPrefix(err.Error(), `"x" `+c.want) {
				t.Errorf("%s refuses %v with %q, want %s", c.schema, c.reply, err, c.want)
			}
		} else if got := contentOf(form, c.reply); got != `{"x":`+c.want+`}` {
			t.Errorf("%s makes %s of %v, want %s", c.schema, got, c.reply, c.want)
		}
	}
}

func TestFieldsAreAskedInTheSchemasOrder(t *testing.T) {
	form := parse(t, `"z\u00e4": {"type": "string"}, "odd": {"type": "object"}, "a": {"type": "boolean"}`, `"zä"`)
	var got []string
	for _, q := range form.Questions() {
		got = append(got, fmt.Sprint(q.Text, q.Labels(), q.FreeText, q.Optional, q.CanAllow()))
	}
	want := []string{"Who? (zä)[] true false false", "Who? (a)[Yes No] false true false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := contentOf(form, says("Ann"), picks()); got != `{"zä":"Ann"}` {
		t.Errorf("with a field skipped, the content is %s", got)
	}
	if got := form.Result([]question.Reply{says("Ann"), {Deny: true}}); got.Action != "decline" || got.Content != nil {
		t.Errorf("a denial halfway gives %v", got)
	}
}

func TestAFormThatCannotBeFilledInIsNotAsked(t *testing.T) {
	_, err := Parse("Who?", []byte(`{"properties": {"odd": {"type": "object"}}, "required": ["odd"]}`))
	if err == nil || !strings.Contains(err.Error(), `"odd"`) {
		t.Errorf("got %v, want an error that names the field", err)
	}
}
