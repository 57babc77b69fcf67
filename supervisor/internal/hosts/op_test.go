package hosts

import (
	"context"
	"net"
	"slices"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

// A piped is an endpoint whose calls go through a pipe to a handler.
type piped struct{ Handler }

func (p piped) Do(ctx context.Context, call Call) error {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		if p.Handler != nil {
			p.serve(ctx, "/state", far)
		}
	}()
	return call.over(ctx, near, "box")
}

func TestAnOpCrossesALinkWithItsResultOrItsError(t *testing.T) {
	op := NewOp("join", func(_ context.Context, h home.Home, name string) ([]string, error) {
		if name == "" {
			return nil, api.Errorf(api.Invalid, "no name")
		}
		return []string{string(h), name}, nil
	})
	if got, err := op.Call(t.Context(), piped{op}, "a"); err != nil || !slices.Equal(got, []string{"/state", "a"}) {
		t.Errorf("the result is %q, %v", got, err)
	}
	if _, err := op.Call(t.Context(), piped{op}, ""); api.CodeOf(err) != api.Invalid {
		t.Errorf("the refusal is %v", err)
	}
	if _, err := op.Call(t.Context(), piped{}, "a"); !IsUnreachable(err) {
		t.Errorf("the error of a dropped link is %v", err)
	}
}
