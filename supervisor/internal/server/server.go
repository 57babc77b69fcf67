// Package server is the supervisor's process. It decides: settings, specs,
// grants, layout, records. It holds nothing that a pane needs to go on, so it
// can be stopped or killed at any moment.
package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/tmux"
)

// shutdownPatience is how long a launch in progress has to finish.
const shutdownPatience = 5 * time.Second

type server struct {
	home    home.Home
	binary  string
	version string
	started time.Time
	log     hclog.Logger
	panes   *registry
	stock   stock
	loans   loans
	files   brokerage
	tmuxes  tmuxes
	// restoring keeps two restores from showing a pane twice.
	restoring sync.Mutex
	// life ends when the supervisor is told to stop.
	life context.Context
	stop context.CancelFunc
	// naming keeps two renames from giving out one name.
	naming sync.Mutex
}

// Serve is the supervisor of a state folder. It returns when told to stop.
func Serve(h home.Home, version string) error {
	listener, err := home.Listener()
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	// The last supervisor may still be writing its records.
	lock, err := h.Lock("supervisor")
	if err != nil {
		return err
	}
	defer lock.Close()

	s := &server{home: h, binary: binary, version: version, started: time.Now(), log: h.Logger("supervisor")}
	s.life, s.stop = signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer s.stop()
	// A signal that we catch is back at its default in every pane, even if the
	// command that started us ignored it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	s.panes = loadRegistry(records.Store{Home: h}, s.log)
	for _, record := range s.panes.all() {
		if record.Tmux.Socket != "" && (record.Live() || record.Status.Cut) {
			s.tmuxes.add(tmux.Server{Socket: record.Tmux.Socket, Program: record.Tmux.Program})
		}
	}
	defer s.panes.seal()
	s.adopt()
	go s.mirror()
	s.log.Info("supervisor.started", "pid", os.Getpid(), "version", version, "panes", len(s.panes.live()))
	go s.prune()
	s.restock()

	web := &http.Server{
		Handler:           s.handler(),
		BaseContext:       func(net.Listener) context.Context { return s.life },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          s.log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Error}),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
	case <-s.life.Done():
	}
	ctx, cancel := context.WithTimeout(context.Background(), shutdownPatience)
	defer cancel()
	s.log.Info("supervisor.stopped", "pid", os.Getpid())
	return errors.Join(err, web.Shutdown(ctx))
}

func (s *server) status(context.Context, caller, none) (api.Status, error) {
	return api.Status{
		PID: os.Getpid(), Version: s.version, Protocol: api.Protocol, Revision: api.Revision, Started: s.started,
		Socket: s.home.Socket(), Panes: len(s.panes.live()),
	}, nil
}

func (s *server) unread(_ context.Context, c caller, _ none) ([]string, error) {
	if !c.sees(records.Record{}) {
		return []string{}, nil
	}
	return append([]string{}, s.panes.faults()...), nil
}

func (s *server) shutdown(ctx context.Context, c caller, _ none) (api.Status, error) {
	defer s.stop()
	return s.status(ctx, c, none{})
}
