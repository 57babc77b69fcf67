// Package version asks an agent's program for its version, and remembers the answer.
package version

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
)

const (
	// format is the version of a cache file.
	format = 1
	// lifetime bounds a cached answer. A wrapper script stays the same when its agent is updated.
	lifetime   = 24 * time.Hour
	askTimeout = 20 * time.Second
)

// A Program is an agent's file, as a launch runs it.
type Program struct {
	Path, Dir string
	Env       []string
	// Cache is a folder with one file for each program.
	Cache string
}

type entry struct {
	Format int `json:"version"`
	// File changes when the program's file does.
	File  string    `json:"file"`
	Asked time.Time `json:"asked"`
	// Found is empty if the program did not tell.
	Found string `json:"found"`
}

func (p Program) cacheFile() string {
	return filepath.Join(p.Cache, fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(p.Path))))
}

func (p Program) file() string {
	info, err := os.Stat(p.Path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano())
}

// Cached returns the last answer, if that still holds.
func (p Program) Cached() (version string, found bool) {
	var e entry
	content, _ := os.ReadFile(p.cacheFile())
	found = json.Unmarshal(content, &e) == nil && e.Format == format && e.File == p.file() &&
		time.Since(e.Asked).Abs() < lifetime
	return e.Found, found
}

// Ask runs the program with --version. It returns "" if that does not tell.
func (p Program) Ask(ctx context.Context) string {
	limited, stop := context.WithTimeout(ctx, askTimeout)
	defer stop()
	e := entry{Format: format, File: p.file(), Asked: time.Now()}
	if output, err := home.Command(limited, p.Env, p.Dir, p.Path, "--version").Output(); err == nil {
		e.Found = agent.VersionIn(string(output))
	}
	if content, err := json.Marshal(e); err == nil && ctx.Err() == nil {
		_ = home.WriteFile(p.cacheFile(), content, 0o600) // The next launch asks again.
	}
	return e.Found
}
