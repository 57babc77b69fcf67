package server

import (
	"sync"
	"time"

	"github.com/berth/berth/sidecar"
)

// restockDelay keeps the next spare's boot out of the way of the launch that
// took the last.
const restockDelay = 25 * time.Millisecond

// A stock holds the one sidecar that is booted ahead of its launch.
type stock struct {
	mu    sync.Mutex
	spare *sidecar.Spare
}

// spawn gives a pane a sidecar: the spare, if there is one.
func (s *server) spawn(pane string) (pid int, err error) {
	defer s.restock()
	if pid, ok := s.stock.take(pane); ok {
		return pid, nil
	}
	return sidecar.Spawn(s.home, s.binary, pane)
}

func (k *stock) take(pane string) (pid int, ok bool) {
	if !k.mu.TryLock() {
		return 0, false
	}
	defer k.mu.Unlock()
	spare := k.spare
	if k.spare = nil; spare == nil {
		return 0, false
	}
	pid, err := spare.Assign(pane)
	return pid, err == nil
}

func (s *server) restock() {
	time.AfterFunc(restockDelay, func() {
		s.stock.mu.Lock()
		defer s.stock.mu.Unlock()
		if s.stock.spare != nil || s.life.Err() != nil {
			return
		}
		if spare, err := sidecar.NewSpare(s.home, s.binary); err == nil { // A launch meets the same fault, and reports it.
			s.stock.spare = spare
		}
	})
}
