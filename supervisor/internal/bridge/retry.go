package bridge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/rpc"
	"github.com/berth/berth/supervisor/internal/upstream"
)

const (
	// maxTries bounds how often a request that changes nothing is sent.
	maxTries = 4
	// maxWait is the longest pause that a call sits out.
	maxWait = 10 * time.Second
)

var errRenewed = errors.New("the login has been renewed since, so a new call may succeed")

// A pause is the time for which a service has asked to be left alone, and the answer in which it asked.
type pause struct {
	until  time.Time
	answer *upstream.Error
}

// do makes a request through send. It repeats it only if the service has certainly not had it, or it changes nothing.
func (s *Session) do(ctx context.Context, p pass, request rpc.Message, send func(*upstream.Conn) error) error {
	k, err := s.linkFor(p)
	if err != nil {
		return err
	}
	renewed := false
	for try := 1; ; try++ {
		if err := k.sitOutPause(ctx); err != nil {
			return err
		}
		conn, err := k.connected(ctx, upstream.MayAsk(request.Method))
		if err == nil {
			err = send(conn)
		}
		failure, failed := errors.AsType[*upstream.Error](err)
		if !failed {
			if upstream.ChangesState(request.Method) {
				s.save(k, conn)
			}
			return err
		}
		mayRepeat := try < maxTries && ctx.Err() == nil &&
			(conn == nil || !failure.Sent || conn.SafeToRepeat(request.Method, request.Params))
		switch after, asked := failure.RetryAfter(); {
		case asked:
			k.pause.Store(&pause{time.Now().Add(after), failure})
		case conn != nil && (failure.SessionLost || errors.Is(err, errReplaced)):
			k.drop(conn, errReplaced)
		case failure.Status == http.StatusUnauthorized && !renewed:
			renewed = true
			if changed, failed := k.renew(ctx, p); failed != nil {
				return failed
			} else if !changed {
				return err
			}
			err = fmt.Errorf("%w; %w", err, errRenewed)
		default:
			return err
		}
		if !mayRepeat {
			return err
		}
	}
}

// sitOutPause waits until the service may be asked again, or fails at once if that would take too long.
func (k *link) sitOutPause(ctx context.Context) error {
	p := k.pause.Load()
	if p == nil || time.Until(p.until) <= 0 {
		return nil
	}
	deadline, limited := ctx.Deadline()
	if time.Until(p.until) > maxWait || limited && deadline.Before(p.until) {
		return &upstream.Error{Cause: fmt.Errorf("it answered %d %s, and asks to be left alone for another %v",
			p.answer.Status, http.StatusText(p.answer.Status), time.Until(p.until).Round(time.Second))}
	}
	if err := wait.Sleep(ctx, time.Until(p.until)); err != nil {
		return &upstream.Error{Cause: err}
	}
	return nil
}

// renew replaces a stored token that the service has rejected, and reports whether there is another.
func (k *link) renew(ctx context.Context, p pass) (changed bool, err error) {
	if p.source.UsesCommand() {
		return false, nil
	}
	fresh, err := p.source.Renew(ctx, p.login.Token)
	if err != nil || fresh.Account != p.login.Account || fresh.Token == p.login.Token {
		return false, err
	}
	k.session.secrets.add(fresh.Token)
	k.token.Store(&fresh.Token)
	return true, nil
}
