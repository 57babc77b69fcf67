package prompt

import "testing"

func TestAPromptThatWasGivenUpNeverPasses(t *testing.T) {
	var all attempts
	fail := func(text string, submitted bool) {
		a := newAttempt(text)
		all.begin(a)
		a.abandon(errTimedOut)
		all.finish(a, submitted)
	}
	passes := func(text string) bool { return all.match(text).admit() == nil }

	fail("typed only", false)
	if !passes("typed only") {
		t.Error("the person cannot send words that berth never submitted")
	}
	fail("late", true)
	all.begin(newAttempt("next"))
	if passes("late") || !passes("next") || !passes("late") {
		t.Error("a prompt that comes after the next has begun must be refused, and only once")
	}
	fail("again", true)
	all.begin(newAttempt("again"))
	if !passes("again") || passes("again") {
		t.Error("of a prompt and its retry, exactly one must pass")
	}
}
