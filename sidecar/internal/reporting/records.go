package reporting

import (
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
)

// records has the latest report for each id, the least recently updated first.
type records []agent.Report

func (all *records) apply(report agent.Report) {
	*all = slices.DeleteFunc(*all, func(old agent.Report) bool {
		isBeneath := report.ID == "" || strings.HasPrefix(old.ID, report.ID+"/")
		return old.ID == report.ID || report.State == Clear && isBeneath
	})
	if report.State == Clear {
		return
	}
	if len(*all) == mostRecords {
		// The root record stays, since the pane's state is mostly that record's.
		oldest := slices.IndexFunc(*all, func(old agent.Report) bool { return old.ID != "" })
		*all = slices.Delete(*all, oldest, oldest+1)
	}
	*all = append(*all, report)
}

// A summary is what all the records mean for the pane. It is zero if there are none.
type summary struct {
	// main is the root record, or without one the most urgent of the others.
	main agent.Report
	// asking is a blocked record, if there is one. A part of the work may ask while the program is at rest.
	asking agent.Report
}

func (all records) summary() (s summary) {
	urgency := func(r agent.Report) int {
		if r.ID == "" && r.State != "" {
			return len(all) + 5
		}
		return slices.Index([]string{Idle, Done, Error, Blocked, Working}, r.State)
	}
	for _, record := range all {
		if urgency(record) >= urgency(s.main) {
			s.main = record
		}
		if record.State == Blocked && (s.asking.State == "" || s.asking.ID != "") {
			s.asking = record
		}
	}
	return s
}
