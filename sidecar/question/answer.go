package question

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ErrChanged is the error for an answer that could have gone to another question.
var ErrChanged = errors.New("the question changed before it could be answered")

// The words that an answer can have in place of an option.
const (
	WordAllow  = "allow"
	WordAlways = "always"
	WordDeny   = "deny"
	WordSkip   = "skip"
)

// An Answer is what a person says to a question.
type Answer struct {
	// ID, if set, makes the answer hold only for the question with that id.
	ID string `json:"id,omitempty"`
	// Picks has one of the words, or options: each as its label, its number, or what [Place] returns.
	Picks []string `json:"picks,omitempty"`
	// Message is the reason for a denial, or the person's own answer to a question that takes one.
	Message string `json:"message,omitempty"`
	// Allow chooses between the words "allow" and "deny" in an answer with neither picks nor a message.
	Allow bool `json:"allow"`
}

// Plain reports whether the answer says no more than Allow does.
func (a Answer) Plain() bool {
	return a.ID == "" && a.Message == "" && (len(a.Picks) == 0 || slices.Equal(a.Picks, a.word()))
}

// word returns the pick that Allow stands for.
func (a Answer) word() []string {
	if a.Allow {
		return []string{WordAllow}
	}
	return []string{WordDeny}
}

// Place returns the pick for the option with that index. It is never taken for a label.
func Place(index int) string { return strconv.Itoa(index+1) + "." }

// A Reply is an answer that has been checked against its question.
type Reply struct {
	// Picks has indexes of options, in rising order.
	Picks []int
	// Deny is set for an option of that kind. It is also set, with no pick, for the word "deny", which
	// refuses only this once and ends the turn unless there is a reason.
	Deny bool
	// Text is the reason for a denial, or else the person's own answer.
	Text string
	// ReasonFollows is set for a denial whose reason will come as the next prompt.
	ReasonFollows bool
}

// EndsTurn reports whether the agent must stop after the reply, whatever it would do by itself.
func (r Reply) EndsTurn() bool { return r.ReasonFollows || r.Deny && len(r.Picks) == 0 && r.Text == "" }

// Resolve returns what an answer means for this question, or why it is none.
func (q Question) Resolve(a Answer) (Reply, error) {
	if a.ID != "" && a.ID != q.ID {
		return Reply{}, ErrChanged
	}
	picks := a.Picks
	if len(picks) == 0 && a.Message == "" {
		picks = a.word()
	}
	reply, err := q.pick(picks)
	reply.Text = strings.TrimSpace(a.Message)
	switch {
	case err != nil:
	case a.Message != "" && reply.Text == "":
		err = errors.New("the message is blank")
	case len(reply.Picks) > 1 && !q.Multiple:
		err = q.refusal("it takes only one option")
	case reply.Text == "" || reply.Deny:
	case !q.FreeText:
		err = q.refusal("it takes a message only with deny")
	case len(reply.Picks) > 0 && !q.Multiple:
		err = q.refusal("it takes an option or a message, not both")
	}
	return reply, err
}

func (q Question) pick(picks []string) (reply Reply, err error) {
	if len(picks) == 1 {
		switch word := picks[0]; {
		case word == WordDeny:
			return Reply{Deny: true}, nil
		case word == WordAllow:
			return q.only(Once, "allows only this once")
		case word == WordAlways:
			return q.only(Always, "allows this from now on")
		case word == WordSkip && q.Optional:
			return Reply{}, nil
		}
	}
	for _, pick := range picks {
		found, err := q.find(pick)
		if err != nil {
			return Reply{}, err
		}
		reply.Picks = append(reply.Picks, found...)
	}
	reply.Picks = slices.Compact(slices.Sorted(slices.Values(reply.Picks)))
	reply.Deny = len(reply.Picks) == 1 && q.Options[reply.Picks[0]].Kind == Deny
	return reply, nil
}

// CanAllow reports whether the word "allow" answers the question.
func (q Question) CanAllow() bool { return q.Takes(WordAllow) }

// Takes reports whether a pick answers the question.
func (q Question) Takes(pick string) bool {
	_, err := q.pick([]string{pick})
	return err == nil
}

// Forms lists the answers that the question takes, as "berth answer" spells them.
func (q Question) Forms() (forms []string) {
	for _, form := range []struct {
		words string
		taken bool
	}{
		{"N", len(q.Options) > 0 && !q.Multiple}, {"N,N…", len(q.Options) > 0 && q.Multiple}, {"-m TEXT", q.FreeText},
		{WordSkip, q.Optional}, {WordAllow, q.CanAllow()}, {WordAlways, q.Takes(WordAlways)}, {WordDeny, true},
	} {
		if form.taken && !q.Unanswerable {
			forms = append(forms, form.words)
		}
	}
	return forms
}

// only picks the one option of a kind. It never guesses between several.
func (q Question) only(kind Kind, does string) (Reply, error) {
	found := q.where(func(o Option) bool { return o.Kind == kind && !o.Drastic })
	switch {
	case len(found) == 1:
		return Reply{Picks: found}, nil
	case q.Type == Form:
		return Reply{}, q.refusal("it asks a question, not for permission")
	case len(found) == 0 && len(q.where(func(o Option) bool { return o.Kind == kind })) > 0:
		return Reply{}, q.refusal("each option that " + does + " also allows far more")
	case len(found) == 0:
		return Reply{}, q.refusal("berth finds no option that " + does)
	default:
		return Reply{}, q.refusal("berth cannot tell which option " + does)
	}
}

// find returns the options that a pick names. Only a list of numbers, such as 1,3, names several.
func (q Question) find(pick string) ([]int, error) {
	pick = strings.TrimSpace(pick)
	labelled := q.where(func(o Option) bool { return strings.EqualFold(oneLine(o.Label), oneLine(pick)) })
	numbered := q.numbered(pick)
	switch {
	case len(numbered) > 0 && (len(labelled) == 0 || slices.Equal(labelled, numbered) || strings.HasSuffix(pick, ".")):
		return numbered, nil
	case len(numbered) > 0:
		return nil, q.refusal(fmt.Sprintf("%q is the number of one option and the label of another; "+
			"say %q for the first, or %q for the second", pick, Place(numbered[0]), Place(labelled[0])))
	case len(labelled) == 1:
		return labelled, nil
	case len(labelled) > 1:
		return nil, q.refusal(fmt.Sprintf("several options have the label %q", pick))
	default:
		return nil, q.refusal(fmt.Sprintf("it has no option %q", pick))
	}
}

// numbered returns the indexes for a list of numbers, or nil if any of them is no option's.
func (q Question) numbered(list string) (found []int) {
	for item := range strings.SplitSeq(list, ",") {
		number, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(item), "."))
		if err != nil || number < 1 || number > len(q.Options) {
			return nil
		}
		found = append(found, number-1)
	}
	return found
}

func (q Question) where(fits func(Option) bool) (found []int) {
	for i, option := range q.Options {
		if fits(option) {
			found = append(found, i)
		}
	}
	return found
}

// refusal returns an error that goes on to say which answers there are.
func (q Question) refusal(why string) error {
	var text strings.Builder
	text.WriteString(why)
	switch {
	case len(q.Options) > 0 && q.FreeText:
		text.WriteString("; answer with a number, or in your own words with -m")
	case len(q.Options) > 0:
		text.WriteString("; answer with a number")
	case q.FreeText:
		text.WriteString("; answer in your own words with -m")
	default:
		text.WriteString("; berth finds no options in the question, so attach to answer it")
	}
	for i, option := range q.Options {
		fmt.Fprintf(&text, "\n  %s %s", Place(i), oneLine(option.Label))
	}
	return errors.New(text.String())
}

// oneLine also keeps a label that a model has written from passing for two options.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
