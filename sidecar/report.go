package sidecar

import (
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/reporting"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A Report is what a command inside a pane says of its program's state.
type Report = wire.Report

// ReportStates returns the words that a report's state can be.
func ReportStates() []string { return reporting.States() }

// CheckReport returns the reason why no pane takes a report.
func CheckReport(r Report) error {
	return reporting.Check(agent.Report{State: r.State, Kind: r.Kind, Message: r.Message, ID: r.ID})
}
