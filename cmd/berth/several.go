package main

import (
	"slices"
	"sync"

	"github.com/berth/berth/supervisor/api"
)

// distinctPanes returns the panes that a command's arguments name, each once. It refuses if any is unknown.
func (s *session) distinctPanes(names []string) ([]api.Pane, error) {
	if slices.Contains(names, "") {
		return nil, usagef(`a pane is empty; give an id or a name, or "-" for the pane that this runs in`)
	}
	return s.client.Distinct(s, names)
}

// onEachPane calls do for all the named panes side by side, and prints each failure as it comes. Each success goes
// to tell, one at a time, or with --json into one array in the order given. The exit code is 1 if any failed.
func onEachPane[Result any](s *session, names []string, do func(api.Pane) (Result, error), tell func(Result)) error {
	panes, err := s.distinctPanes(names)
	if err != nil {
		return err
	}
	var printing sync.Mutex
	results := make([]*Result, len(panes))
	one := func(i int) {
		result, err := do(panes[i])
		printing.Lock()
		defer printing.Unlock()
		if err != nil {
			notef("%v", err)
			return
		}
		results[i] = &result
		if !s.json {
			tell(result)
		}
	}
	var others sync.WaitGroup
	own := slices.IndexFunc(panes, func(p api.Pane) bool { return p.ID == s.place.Pane })
	for i := range panes {
		if i != own {
			others.Go(func() { one(i) })
		}
	}
	others.Wait()
	if own >= 0 { // It comes last, because stopping it ends this command.
		one(own)
	}
	succeeded := slices.DeleteFunc(results, func(r *Result) bool { return r == nil })
	err = s.finish(succeeded, nil)
	if err == nil && len(succeeded) < len(panes) {
		return exitCode(exitFailure)
	}
	return err
}
