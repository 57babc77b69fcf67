package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/files"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/server"
	"github.com/berth/berth/supervisor/internal/settings"
)

// LargestWrite is the most content that one write of a file brings.
const LargestWrite = files.LargestWrite

// UnopenedHost returns the host of a declared target, if no channel to it is open.
func UnopenedHost(ctx context.Context, place home.Place, target string) string {
	config, _ := settings.Load(place.Settings) // The supervisor reports what is wrong with them.
	declared := config.Targets[target]
	if declared == nil || declared.Check() != nil || config.Hosts[declared.Host] == nil {
		return ""
	}
	if _, err := (hosts.Link{Home: place.Home, Name: declared.Host}).State(ctx); err == nil {
		return ""
	}
	return declared.Host
}

// A FileServer offers folders of this machine over MCP. It needs no supervisor.
type FileServer struct {
	Roots    []string
	Writable bool
	// IgnoreClientRoots gives a client all of Roots, whichever roots it declares.
	IgnoreClientRoots bool
	// MaxSize is a size such as "10MiB", or empty for that.
	MaxSize string
	// Listen is an address for HTTP, which takes a Bearer. Without one, the
	// server is on standard input and output.
	Listen, Bearer string
	// Listening is told the server's URL.
	Listening func(url string)
	// Log gets a line of JSON for each write and refusal.
	Log     io.Writer
	Version string
}

// Serve returns when ctx ends, or standard input does.
func (f FileServer) Serve(ctx context.Context) error {
	policy, err := f.policy()
	if err != nil {
		return err
	}
	log := hclog.New(&hclog.LoggerOptions{Name: "files", JSONFormat: true, Output: f.Log})
	served := files.NewServer(policy, f.IgnoreClientRoots, log, f.Version)
	if f.Listen == "" {
		if err := served.Run(ctx, &mcp.StdioTransport{MaxLineLength: files.LargestCall}); ctx.Err() == nil {
			return err
		}
		return nil
	}
	if f.Bearer == "" {
		return errors.New("a files server on HTTP needs a bearer")
	}
	listener, err := net.Listen("tcp", f.Listen)
	if err != nil {
		return err
	}
	f.Listening("http://" + listener.Addr().String() + "/mcp")
	return server.ServeUntilDone(ctx, listener, 10*time.Second, &http.Server{
		Handler: files.Handler(served, f.Bearer, log), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
	})
}

func (f FileServer) policy() (files.Policy, error) {
	maxSize, err := settings.ParseSize(cmp.Or(f.MaxSize, settings.FormatSize(settings.DefaultMaxSize)))
	if err != nil {
		return files.Policy{}, api.Errorf(api.Invalid, "%q is no cap: %v", f.MaxSize, err)
	}
	policy := files.Policy{Writable: f.Writable, MaxSize: maxSize}
	for _, given := range f.Roots {
		root, err := filepath.Abs(given)
		if info, _ := os.Stat(given); err != nil || info == nil || !info.IsDir() {
			return policy, fmt.Errorf("cannot serve %q: there is no such folder", given)
		}
		policy.Roots = append(policy.Roots, root)
	}
	return policy, nil
}
