package protocol

import (
	"errors"
	"time"
)

// ErrLost occurs when the supervisor ends in the middle of a call.
var ErrLost = errors.New(`the supervisor went away before it answered, so this may or may not have been done; look before you try again`)

// Again repeats a call that is safe to repeat, for as long as supervisors come
// and go under it. It gives up on those that keep dying at once.
func Again[Result any](do func() (Result, error)) (result Result, err error) {
	const tries, atOnce, pause = 10, time.Second, 50 * time.Millisecond
	for short := 0; short < tries; short++ {
		began := time.Now()
		if result, err = do(); !errors.Is(err, ErrLost) {
			break
		}
		if time.Since(began) > atOnce {
			short = 0
		} else {
			time.Sleep(pause) // One that is stopping drops each call until its socket closes.
		}
	}
	return result, err
}
