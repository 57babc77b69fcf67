package prepare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agents"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/job"
)

// FindProgram finds a spec's program, or says how to get it.
func FindProgram(spec launchspec.Spec, environ launchspec.Environ) (string, error) {
	plan, kind := spec.Plan(), spec.Kind()
	if !kind.IsAgent() {
		return job.LookPath(plan.Command, environ, plan.Dir)
	}
	path, err := job.LookPathPastWrappers(plan.Command, kind.Traits().Command, environ, plan.Dir)
	if err == nil {
		return path, nil
	}
	install, keys := kind.Traits().InstallAdvice(), "command"
	if plan.Lane == launchspec.LaneACP { // A command alone could make the profile a plain one.
		keys += fmt.Sprintf(", with kind = %q", kind.Name())
	}
	return "", fmt.Errorf("%w; %s, or set the profile's %s", err, install, keys)
}

// findIn is FindProgram, after a check that the folder to start in exists.
func findIn(dir string, spec launchspec.Spec, environ launchspec.Environ) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("there is no folder %s; make it, or launch from another", dir)
	}
	return FindProgram(spec, environ)
}

// MarkProgram adds to an agent's environment what [job.BehindWrapper] needs.
func MarkProgram(kind launchspec.Kind, path string, environ launchspec.Environ) launchspec.Environ {
	if !kind.IsAgent() {
		return environ
	}
	return job.MarkProgram(environ, kind.Traits().Command, path)
}

// A Program is a spec, with the environment that it would be launched in.
type Program struct {
	Spec    launchspec.Envelope
	Environ launchspec.Environ
}

// FolderOf returns the folder in which the program's conversation last ran, or "" if the agent's files do not say.
func FolderOf(ctx context.Context, _ home.Home, p Program) (string, error) {
	spec, err := agents.Kinds().Open(p.Spec)
	if err != nil {
		return "", err
	}
	cli := agents.Of(spec.Kind())
	if cli == nil || cli.Transcripts == nil || cli.Transcripts.Folder == nil {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, folderTimeout)
	defer cancel()
	return cli.Transcripts.Folder(ctx, spec.Plan(), agents.Kinds().OutsideAgents(p.Environ)), nil
}

// FilesDir returns the folder for the files of a pane's launches.
func FilesDir(h home.Home, pane string) string { return filepath.Join(h.PaneDir(pane), "files") }

// TurnListRoot returns the folder of the lists of turns that berth keeps.
func TurnListRoot(h home.Home) string { return h.Path("turns") }

// CheckpointRoot returns the folder of all checkpoint stores.
func CheckpointRoot(h home.Home) string { return h.Path("checkpoints") }

// Checkpoints returns the store of a working folder. git gets the launcher's
// environment, without its credentials and any other launch's mark. The store leaves out
// the state of each agent that berth ships with, and the paths in moreState.
func Checkpoints(h home.Home, dir string, environ launchspec.Environ, moreState ...string) *checkpoint.Store {
	kinds := agents.Kinds()
	environ = launchspec.EnvPolicy{}.Scrub(kinds, environ, nil).Env
	return checkpoint.Open(CheckpointRoot(h), dir, environ, append(kinds.StatePaths(environ), moreState...))
}

// RecoverFiles copies back to an agent's own folders what it saved among a pane's files.
func RecoverFiles(h home.Home, pane string) (err error) {
	for _, cli := range agents.All() {
		if cli.RecoverFiles != nil {
			err = errors.Join(err, cli.RecoverFiles(FilesDir(h, pane)))
		}
	}
	return err
}

// RecoverFilesOrWarn calls [RecoverFiles], and returns a warning for the person if that fails.
func RecoverFilesOrWarn(h home.Home, pane string) string {
	if err := RecoverFiles(h, pane); err != nil {
		return fmt.Sprintf("%v; mend that, and the pane's next launch or its removal puts it there", err)
	}
	return ""
}
