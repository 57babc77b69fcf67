// Package server is the supervisor's process: it wires the other packages together. The
// process holds nothing that a pane needs to go on, so it can be stopped or killed at any moment.
package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/cleanup"
	"github.com/berth/berth/supervisor/internal/httpapi"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/layout/builtin"
	"github.com/berth/berth/supervisor/internal/layout/tmuxlayout"
	"github.com/berth/berth/supervisor/internal/limit"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/move"
	"github.com/berth/berth/supervisor/internal/notify"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/queue"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/tally"
)

// shutdownTimeout is how long a launch in progress has to finish.
const shutdownTimeout = 5 * time.Second

// Serve is the supervisor of a state folder. It returns when it is told to stop.
func Serve(h home.Home, version string) error {
	listener, binary, err := home.Spawned()
	if err != nil {
		return err
	}
	lock, err := h.Lock("supervisor") // The last supervisor may still be writing its records.
	if err != nil {
		return err
	}
	defer lock.Close()
	started, log := time.Now(), h.Logger("supervisor")
	life, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	// A signal that the supervisor catches has its default action in every pane, even if
	// the command that started the supervisor ignored it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)

	table := panes.Load(records.Store{Home: h}, log)
	defer table.Close()
	local := machine.NewLocal(life, h, binary)
	sidecars := &monitor.Monitor{Life: life, Home: h, Panes: table, Machines: local.Lookup, Log: log}
	layouts := layout.Set{Panes: table, All: []layout.Layout{
		builtin.Layout{Monitor: sidecars},
		tmuxlayout.New(table, h, binary),
	}}
	launcher := &launch.Launcher{Panes: table, Monitor: sidecars, Layouts: layouts, Log: log}
	notifier, cleaner := &notify.Notifier{Monitor: sidecars, Layouts: layouts}, cleanup.Cleaner{Launcher: launcher}
	mover := &move.Mover{Launcher: launcher}
	limits := &limit.Keeper{Launcher: launcher, Handoff: mover.Handoff, Notify: notifier.Notify, Now: time.Now}
	sidecars.AfterReport = append(sidecars.AfterReport, notifier.OnReport, cleaner.OnReport, limits.OnReport)

	sidecars.Adopt()
	mover.RecoverAll()
	limits.Start()
	queue.Keep(launcher)
	cleaner.RecoverMerges()
	log.Info("supervisor.started", "pid", os.Getpid(), "version", version, "panes", len(table.Live()))
	for _, each := range layouts.All {
		go each.Run(life)
	}
	go func() {
		for daily := time.Tick(24 * time.Hour); ; <-daily {
			cleaner.Prune(binary)
		}
	}()
	local.PrepareSpare()

	counter, stopCounting := tally.Start(sidecars)
	defer stopCounting()
	defer stop() // The counter ends with life.

	routes := &httpapi.API{Launcher: launcher, Shutdown: stop, Counter: counter, Notifier: notifier}
	routes.Status = api.Status{
		PID: os.Getpid(), Version: version, Protocol: api.Protocol, Revision: api.Revision,
		Started: started, Socket: h.Socket(),
	}
	defer log.Info("supervisor.stopped", "pid", os.Getpid())
	return ServeUntilDone(life, listener, shutdownTimeout, &http.Server{
		Handler:           routes.Handler(),
		BaseContext:       func(net.Listener) context.Context { return life },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Error}),
	})
}

// ServeUntilDone serves HTTP until ctx ends, and then gives the calls under way that long to finish.
func ServeUntilDone(ctx context.Context, listener net.Listener, grace time.Duration, web *http.Server) (err error) {
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	return errors.Join(err, web.Shutdown(ctx))
}
