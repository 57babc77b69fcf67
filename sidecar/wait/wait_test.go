package wait

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAWaitEndsWithItsValueItsLimitOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		values, late := make(chan int, 1), errors.New("late")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, late)
		defer cancel()
		time.AfterFunc(2*time.Second, func() { values <- 1 })
		if Poll(values) || Within(time.Second, values) || !Within(time.Hour, values) {
			t.Error("the value was not received after two seconds, and only then")
		}
		Offer(values, 2)
		Offer(values, 3)
		if got := <-values; got != 2 || Poll(values) {
			t.Errorf("a full channel gave %d, or more than one value", got)
		}
		if first, second := Sleep(ctx, time.Second), Sleep(ctx, time.Hour); first != nil || !errors.Is(second, late) {
			t.Errorf("the sleeps ended with %v and %v", first, second)
		}
	})
}
