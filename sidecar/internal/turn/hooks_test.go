package turn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/sidecar/internal/toolcall"
)

func TestHooksRunInOrderAndARefusalStopsThem(t *testing.T) {
	var calls []string
	refusal := errors.New("no")
	hook := func(name string, err error) Hook {
		return Hook{
			Admit:   func(context.Context) error { calls = append(calls, name); return err },
			Observe: func(event Event) { calls = append(calls, fmt.Sprintf("%s:%T", name, event)) },
		}
	}
	hooks := Hooks{hook("a", nil), {}, hook("b", refusal), hook("c", nil)}
	err := hooks.Admit(t.Context())
	hooks.BeforeTool(toolcall.Call{})
	const want = "a b a:turn.ToolStart b:turn.ToolStart c:turn.ToolStart"
	if got := strings.Join(calls, " "); got != want || !errors.Is(err, refusal) {
		t.Errorf("the calls were %q, and the error %v", got, err)
	}
}

func TestATurnIsDoneAfterWhatItsHooksDeferred(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		done, release := make(chan struct{}, 1), make(chan struct{})
		Hooks{}.NotifyEnd("one", func() { done <- struct{}{} })
		if len(done) == 0 {
			t.Fatal("with nothing deferred, the turn is not done at once")
		}
		<-done
		slow := Hook{Observe: func(event Event) { event.(End).Defer(func() { <-release }) }}
		Hooks{slow}.NotifyEnd("two", func() { done <- struct{}{} })
		synctest.Wait()
		if len(done) > 0 {
			t.Error("the turn is done before its hook")
		}
		close(release)
		<-done
	})
}
