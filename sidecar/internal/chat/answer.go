package chat

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/question"
)

// isTyped reports whether one key cannot answer the question, since it may be the start of a longer answer.
func (q *openQuestion) isTyped() bool { return q.FreeText || q.Multiple || len(q.Options) > 9 }

// isField reports whether the question asks for a value, and not whether to go ahead.
func (q *openQuestion) isField() bool { return q.Type == question.Form && !q.CanAllow() }

// wantsReason reports whether the answer's line is for the reason for a denial.
func (q *openQuestion) wantsReason() bool { return !q.isTyped() && !q.isField() }

// pressForQuestion acts on a key if it is for the open question, and returns the action that it asks for, if any.
func (v *View) pressForQuestion(k key, deliberate bool) (action func(), taken bool) {
	q := v.asked
	q.mistake = ""
	switch {
	case k == key{keyText, "\t"} && time.Since(q.shown) >= answerPause:
		q.focused = !q.focused
	case k.name == "esc", k.name == "ctrl+c", k.name == "ctrl+z":
		return nil, false
	case q.focused && k.name == "enter":
		return v.sendTyped(), true
	case q.focused:
		q.answer.edit(k, v.draftWidth())
	case deliberate && k.name == keyText && !q.isTyped():
		reply, ok := q.readWord(k.text)
		// A digit after a pause may still be part of the draft, so it must not allow anything for good.
		if !ok || v.draft.Text != "" && q.widens(reply) {
			return nil, false
		}
		v.restOfAnswer = map[string]string{"y": "es", "n": "o", "s": "kip"}[strings.ToLower(k.text)]
		return v.send(reply), true
	case k.name == "enter":
		reply, ok := q.readWord(v.draft.Text)
		if !ok {
			return nil, false
		}
		if q.afterDraft && time.Since(q.shown) < answerPause { // It was typed for something else.
			return nil, true
		}
		v.draft.Set("")
		return v.send(reply), true
	default:
		return nil, false
	}
	return nil, true
}

// dropRestOfAnswer is called at each Enter. It reports whether the draft only completed a word such as "yes",
// whose first letter has already answered. That is no prompt.
func (v *View) dropRestOfAnswer() bool {
	rest := v.restOfAnswer
	v.restOfAnswer = ""
	if rest == "" || !strings.EqualFold(v.draft.Text, rest) {
		return false
	}
	v.draft.Set("")
	if q := v.asked; q != nil && q.isTyped() {
		q.focused, q.unsure = true, true
	}
	return true
}

func (q *openQuestion) widens(reply question.Reply) bool {
	return slices.ContainsFunc(reply.Picks, func(i int) bool { return q.Options[i].Kind == question.Always })
}

// sendTyped sends the answer's line. Up recalls it, in case the question has changed meanwhile.
func (v *View) sendTyped() func() {
	q := v.asked
	if strings.TrimSpace(q.answer.Text) == "" {
		return nil
	}
	reply, err := q.readLine(strings.TrimSpace(q.answer.Text))
	if err != nil {
		q.mistake = err.Error()
		return nil
	}
	if text := q.answer.take(); reply.Text != "" {
		v.draft.history = append(v.draft.history, text)
	}
	v.typedAnswer = true
	return v.send(reply)
}

// send echoes a reply, and returns the action that gives it to the question on screen.
func (v *View) send(reply question.Reply) func() {
	q := v.asked
	words := q.Words(reply)
	if reply.Deny && len(reply.Picks) == 0 {
		word := "No"
		if q.isField() {
			word = "Declined"
		}
		words = slices.Insert(words, 0, word)
	}
	scrolled := q.scrolled
	v.endText()
	v.paragraph(answerMark, accent, bold, cmp.Or(strings.Join(words, ", "), "Skipped"))
	q.scrolled = scrolled
	return func() { v.actions.Answer(q.Question, reply) }
}

// readWord returns the reply for numbers, or for a yes, a no or a skip.
func (q *openQuestion) readWord(word string) (question.Reply, bool) {
	yes, no := question.WordAllow, question.WordDeny
	if q.isField() { // Here they are only labels: a denial would drop the whole form.
		yes, no = "yes", "no"
	}
	pick := numbersIn(word)
	switch strings.ToLower(word) {
	case "y", "yes":
		pick = yes
	case "n", "no":
		pick = no
	case "s", question.WordSkip:
		pick = question.WordSkip
		if !q.Optional {
			return question.Reply{}, false
		}
	}
	reply, err := q.Resolve(question.Answer{Picks: []string{pick}})
	return reply, pick != "" && err == nil
}

// numbersIn returns a text such as "1 3" as a pick that is taken for no label, or "" if it has more than numbers.
func numbersIn(text string) string {
	numbers := strings.Fields(strings.ReplaceAll(text, ",", " "))
	if len(numbers) == 0 || strings.Trim(text, "0123456789, ") != "" {
		return ""
	}
	return strings.Join(numbers, ",") + "."
}

// readLine returns the reply for the answer's line. Words that pick nothing are the person's own answer, or else
// the reason for a denial.
func (q *openQuestion) readLine(line string) (question.Reply, error) {
	if reason, ok := strings.CutPrefix(line, question.WordDeny+":"); ok {
		return question.Reply{Deny: true, Text: strings.TrimSpace(reason)}, nil
	}
	numbers := numbersIn(line)
	if q.wantsReason() && numbers == "" { // Even a word such as "always" is a reason here.
		return question.Reply{Deny: true, Text: line}, nil
	}
	if reply, ok := q.readWord(line); ok && (!q.FreeText || numbers != "") {
		return reply, nil
	}
	reply, err := q.Resolve(question.Answer{Picks: []string{line}})
	switch {
	case err == nil:
		return reply, nil
	case q.FreeText && (numbers == "" || !q.Multiple): // In a list, a number that is no option's is a slip.
		return q.Resolve(question.Answer{Message: line})
	case q.Multiple:
		return reply, errors.New("that is no list of the options' numbers")
	default:
		return reply, errors.New("that is not the number of one option")
	}
}
