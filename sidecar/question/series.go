package question

// A Series asks a form's questions one at a time, for an agent that takes all their answers together.
// A single question is a series of one.
type Series struct {
	Questions []Question
	// Replies has those that were given so far.
	Replies []Reply
}

// Current returns the first question that has no reply.
func (s *Series) Current() Question {
	at := len(s.Replies)
	q := s.Questions[at]
	if len(s.Questions) > 1 {
		q.Part, q.Parts, q.Later = at+1, len(s.Questions), s.Questions[at+1:]
	}
	return q
}

// Take notes the reply to the current question, and reports whether that was the last.
func (s *Series) Take(reply Reply) (complete bool) {
	s.Replies = append(s.Replies, reply)
	return len(s.Replies) == len(s.Questions)
}

// Words returns the labels that a reply has picked, followed by the person's own words.
func (q Question) Words(reply Reply) (words []string) {
	for _, pick := range reply.Picks {
		words = append(words, q.Options[pick].Label)
	}
	if reply.Text != "" {
		words = append(words, reply.Text)
	}
	return words
}
