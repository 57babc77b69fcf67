package sidecar

import (
	"slices"

	"github.com/berth/berth/sidecar/internal/agent"
)

// Named returns the absolute paths that the agent's tool calls named, the latest
// first: by its transcript if that tells, or else as its sidecar saw them.
func (p Past) Named(status Status) ([]string, error) {
	const most = 500
	named := slices.Clone(status.Touched)
	slices.Reverse(named)
	transcript, err := p.Read(status)
	if namer, tells := transcript.(agent.Namer); tells && err == nil {
		named, err = namer.Named()
	}
	return named[:min(len(named), most)], err
}
