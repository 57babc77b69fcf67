package form

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/question"
)

// A field is one property of a schema.
type field struct {
	name     string
	required bool
	// ownAnswer names the field that takes the person's own words, in place of this one's choices.
	ownAnswer string

	Type, Title, Description string
	Format, Pattern          string
	Default                  json.RawMessage
	Minimum, Maximum         *float64
	MinLength, MaxLength     *float64
	MinItems, MaxItems       *float64
	enumeration
	Items enumeration
	Meta  struct {
		Codex *struct{ QuestionID string }
	} `json:"_meta"`
}

// An enumeration lists choices, in any of the ways that MCP has.
type enumeration struct {
	Enum         []any
	EnumNames    []string
	OneOf, AnyOf []choice
}

type choice struct {
	Const              any
	Title, Description string
	Meta               struct {
		Claude struct{ Preview string } `json:"_claude/askUserQuestionOption"`
	} `json:"_meta"`
}

func (c choice) label() string { return cmp.Or(c.Title, fmt.Sprint(c.Const)) }

func (f field) choices() []choice {
	list := f.enumeration
	switch f.Type {
	case "boolean":
		return []choice{{Const: true, Title: "Yes"}, {Const: false, Title: "No"}}
	case "array":
		list = f.Items
	}
	if titled := slices.Concat(list.OneOf, list.AnyOf); len(titled) > 0 {
		return titled
	}
	choices := make([]choice, len(list.Enum))
	for i, value := range list.Enum {
		choices[i].Const = value
		if i < len(list.EnumNames) {
			choices[i].Title = list.EnumNames[i]
		}
	}
	return choices
}

func (f field) askable() bool {
	return len(f.choices()) > 0 || slices.Contains([]string{"string", "number", "integer"}, f.Type)
}

// isOwnAnswerTo reports whether this is the field that claude-acp or codex-acp adds to a model's question.
func (f field) isOwnAnswerTo(before field) bool {
	return f.name == before.name+"_custom" && f.Title == "Other" && len(before.choices()) > 0 ||
		f.Meta.Codex != nil && f.Meta.Codex.QuestionID == before.name
}

// value returns what a reply makes of the field, or nil if it leaves that out.
func (f field) value(reply question.Reply) (value any, fits bool) {
	var picked []any
	for _, pick := range reply.Picks {
		picked = append(picked, f.choices()[pick].Const)
	}
	switch text := reply.Text; {
	case len(picked) > 0 && f.Type == "array":
		return picked, within(float64(len(picked)), f.MinItems, f.MaxItems)
	case len(picked) > 0:
		return picked[0], true
	case text == "" && f.Default != nil:
		return f.Default, true
	case text == "" || f.ownAnswer != "":
		return nil, true
	case f.Type == "string":
		// The server is left to judge a format or a pattern that berth does not know.
		matches, unknown := regexp.MatchString(f.Pattern, text)
		format, known := formats[f.Format]
		return text, (matches || unknown != nil) && (!known || format.fits(text)) &&
			within(float64(utf8.RuneCountInString(text)), f.MinLength, f.MaxLength)
	case f.Type == "integer":
		number, err := strconv.ParseInt(text, 10, 64)
		return number, err == nil && within(float64(number), f.Minimum, f.Maximum)
	default:
		number, err := strconv.ParseFloat(text, 64)
		return number, err == nil && within(number, f.Minimum, f.Maximum)
	}
}

// rule says what the field takes, or returns "" if that is any text or any choice.
func (f field) rule() string {
	switch {
	case f.Type == "array":
		return bounds(f.MinItems, f.MaxItems, " of its options")
	case len(f.choices()) > 0:
		return ""
	case f.Type == "integer":
		return listed("a whole number", bounds(f.Minimum, f.Maximum, ""))
	case f.Type == "number":
		return listed("a number", bounds(f.Minimum, f.Maximum, ""))
	}
	rule := listed(formats[f.Format].name, bounds(f.MinLength, f.MaxLength, " characters"))
	if f.Pattern != "" {
		return listed(rule, "a text that matches "+f.Pattern)
	}
	return rule
}

func listed(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// within is false for an infinity and for NaN, which JSON does not have.
func within(n float64, least, most *float64) bool {
	return *cmp.Or(least, new(-math.MaxFloat64)) <= n && n <= *cmp.Or(most, new(math.MaxFloat64))
}

func bounds(least, most *float64, unit string) string {
	switch {
	case least != nil && most != nil:
		return fmt.Sprintf("%.16g to %.16g%s", *least, *most, unit)
	case least != nil:
		return fmt.Sprintf("at least %.16g%s", *least, unit)
	case most != nil:
		return fmt.Sprintf("at most %.16g%s", *most, unit)
	default:
		return ""
	}
}

// formats has those that MCP allows.
var formats = map[string]struct {
	name string
	fits func(text string) bool
}{
	"email": {"an email address", func(text string) bool {
		parsed, err := mail.ParseAddress(text)
		return err == nil && parsed.Address == text
	}},
	"uri": {"a URL", func(text string) bool {
		parsed, err := url.Parse(text)
		return err == nil && parsed.IsAbs()
	}},
	"date":      {"a date such as 2030-12-31", isTime(time.DateOnly)},
	"date-time": {"a time such as 2030-12-31T18:00:00Z", isTime(time.RFC3339)},
}

func isTime(layout string) func(string) bool {
	return func(text string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	}
}
