package hosts

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

func TestAStreamOpSendsItsOutputAndThenItsResultOrItsError(t *testing.T) {
	op := NewStreamOp("count", func(_ context.Context, _ home.Home, fail bool, output io.Writer) (int, error) {
		for _, piece := range []string{"one\xff", "", "two"} {
			_, _ = io.WriteString(output, piece)
		}
		if fail {
			return 0, api.Errorf(api.Invalid, "no")
		}
		return 2, nil
	})
	var output strings.Builder
	if n, err := op.Call(t.Context(), piped{op}, false, &output); n != 2 || err != nil {
		t.Errorf("the result is %d, %v", n, err)
	}
	if _, err := op.Call(t.Context(), piped{op}, true, &output); api.CodeOf(err) != api.Invalid {
		t.Errorf("the refusal is %v", err)
	}
	if want := "one\xfftwoone\xfftwo"; output.String() != want {
		t.Errorf("the output is %q, want %q", &output, want)
	}
}

func TestAStreamOpEndsWhenItsCallerHangsUp(t *testing.T) {
	ended := make(chan struct{})
	op := NewStreamOp("wait", func(ctx context.Context, _ home.Home, _ None, output io.Writer) (None, error) {
		defer close(ended)
		_, _ = io.WriteString(output, "begun")
		<-ctx.Done()
		return None{}, ctx.Err()
	})
	reader, writer := io.Pipe()
	reader.Close()
	if _, err := op.Call(t.Context(), piped{op}, None{}, writer); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the error is %v", err)
	}
	<-ended
}
