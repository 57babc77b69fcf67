package deep

import (
	"errors"
	"os/exec"
)

// isolatedWorkerCommand returns nil: macOS has no network namespaces.
func isolatedWorkerCommand(string) *exec.Cmd { return nil }

func enterNetwork() error { return errors.ErrUnsupported }
