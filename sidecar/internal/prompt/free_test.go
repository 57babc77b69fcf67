package prompt

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

func TestAQueuedPromptLeavesTheBoxToThePerson(t *testing.T) {
	withQueue(t, func(t *testing.T, q *Queue, f *fakeAgent) {
		var empty atomic.Bool
		f.Driver.BoxIsEmpty = empty.Load
		wantWait := func(what string, want time.Duration) {
			t.Helper()
			began := time.Now()
			_, err := q.AwaitFree(t.Context(), wire.None{})
			if got := time.Since(began); err != nil || got < want || got > want+lookInterval {
				t.Errorf("%s: it waited %v, with the error %v; want %v", what, got, err, want)
			}
		}
		press := func() { _ = f.Console.TypeForPerson(t.Context(), []byte("a")) } // No program reads it.

		wantWait("text that nobody has typed", 0)
		press()
		wantWait("text that was just typed", leftAlone)
		f.boxTaken.Store(new(time.Now()))
		time.AfterFunc(time.Hour, func() {
			press()
			empty.Store(true)
		})
		wantWait("a draft that has refused a prompt", time.Hour+typingPause)
		f.boxTaken.Store(new(time.Now()))
		wantWait("a box that refuses although it looks empty", leftAlone)
	})
}
