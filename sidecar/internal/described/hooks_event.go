package described

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// An object is a JSON object whose shape only a description knows.
type object map[string]any

func parseObject(data []byte) (o object, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&o)
	if err == nil && o == nil {
		err = errors.New("it is null")
	}
	return o, err
}

// text returns the value at a place: a string as it is, and anything else as JSON.
func (o object) text(path launchspec.JSONPath) (text string, found bool) {
	var value any = map[string]any(o)
	for key := range strings.SplitSeq(string(path), ".") {
		parent, _ := value.(map[string]any)
		value = parent[key]
	}
	if text, isText := value.(string); isText || value == nil {
		return text, isText
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // It has just been decoded.
	return strings.TrimSpace(out.String()), true
}

func (o object) has(values map[launchspec.JSONPath]string) bool {
	for path, want := range values {
		if got, _ := o.text(path); got != want {
			return false
		}
	}
	return true
}

// An event is what the agent has given to a hook.
type event struct {
	name   launchspec.HookEvent
	object object
	hooks  *launchspec.DescribedHooks
}

func parseEvent(hooks *launchspec.DescribedHooks, payload []byte) (event, error) {
	o, err := parseObject(payload)
	if err != nil {
		return event{}, fmt.Errorf("unreadable hook event: %w", err)
	}
	e := event{object: o, hooks: hooks}
	e.name = launchspec.HookEvent(e.get(launchspec.FieldEvent))
	for _, rule := range hooks.Events {
		if o.has(rule.When) {
			e.name = rule.Means
			break
		}
	}
	return e, nil
}

func (e event) lookup(field launchspec.HookField) (text string, found bool) {
	for _, path := range e.hooks.Places(field) {
		if text, found := e.object.text(path); found {
			return text, true
		}
	}
	return "", false
}

func (e event) get(field launchspec.HookField) string {
	text, _ := e.lookup(field)
	return text
}

// time returns a field that counts milliseconds since 1970, or zero. Only an agent with late tools has such.
func (e event) time(field launchspec.HookField) time.Time {
	millis, err := strconv.ParseInt(e.get(field), 10, 64)
	if err != nil || !e.hooks.LateTools {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

// prompts returns each form in which the event shows a prompt, without what the agent has attached.
func (e event) prompts() (texts []string) {
	for _, path := range e.hooks.Places(launchspec.FieldPrompt) {
		text, found := e.object.text(path)
		if !found {
			continue
		}
		texts = append(texts, text)
		if typed, _, attached := strings.Cut(text, e.hooks.Attachments); attached && e.hooks.Attachments != "" {
			texts = append(texts, typed)
		}
	}
	return texts
}

func (e event) isSubagents() bool { return e.get(launchspec.FieldSubagent) != "" }

// lastAnswer returns the last reply in a part of a transcript, or "".
func lastAnswer(rule launchspec.TranscriptAnswer, transcript jsonl.Section) (answer string) {
	if rule.Text == "" || transcript.Path == "" {
		return ""
	}
	_ = transcript.Consume(func(line []byte) { // The turn is done, even if its reply cannot be read.
		if record, err := parseObject(line); err == nil && record.has(rule.When) {
			answer, _ = record.text(rule.Text)
		}
	})
	return answer
}
