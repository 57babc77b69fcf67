package sidecar

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agents"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/transcript"
)

// transcriptsOf returns how the conversations of a kind of agent are read.
func transcriptsOf(kindName string) (*agent.Transcripts, error) {
	cli := agents.Of(Kinds().Launched(kindName))
	if cli != nil && cli.Transcripts != nil && cli.Transcripts.Entries != nil {
		return cli.Transcripts, nil
	}
	return nil, fmt.Errorf("berth cannot read the conversations of %s", kindName)
}

// StoreOf returns where a kind of agent keeps its conversations when it is launched with that environment.
func StoreOf(h home.Home, kind string, environ launchspec.Environ) (_ transcript.Store, ok bool) {
	transcripts, err := transcriptsOf(kind)
	if err != nil || transcripts.Store == nil {
		return transcript.Store{}, false
	}
	return transcripts.Store(environ, prepare.TurnListRoot(h)), true
}

// SavedIn lists the conversations in a store. A store that does not exist has none.
func SavedIn(store transcript.Store) ([]transcript.Saved, error) {
	transcripts, err := transcriptsOf(store.Kind)
	if err != nil {
		return nil, err
	}
	return transcripts.List(store)
}

// A StoreContent is what [ListStores] found in one store.
type StoreContent struct {
	// RealDir is the store's folder with its links resolved.
	RealDir string
	Saved   []transcript.Saved
	// Fault says why some or all of its conversations are missing.
	Fault string
}

// ListStores lists each of the stores. A conversation that several of them lead to counts for the first only.
func ListStores(_ context.Context, h home.Home, stores []transcript.Store) ([]StoreContent, error) {
	contents, seen := make([]StoreContent, len(stores)), map[[2]string]bool{}
	for i, store := range stores {
		content := &contents[i]
		content.RealDir = fspath.Real(store.Dir)
		all, err := SavedIn(store)
		if err != nil {
			content.Fault = fmt.Sprintf("cannot list the conversations in %s: %v", store.Dir, err)
		}
		// Of two files with one id, the agent goes on with the later.
		slices.SortStableFunc(all, func(a, b transcript.Saved) int { return b.Modified.Compare(a.Modified) })
		for _, saved := range all {
			if key := [2]string{content.RealDir, saved.ID}; !seen[key] {
				seen[key], content.Saved = true, append(content.Saved, saved)
			}
		}
	}
	dropRecordedTwice(contents, fspath.Real(prepare.TurnListRoot(h)))
	return contents, nil
}

// dropRecordedTwice takes a conversation out of berth's own store if an agent's store has it too. A profile of
// the kind acp may run an agent whose files berth reads.
func dropRecordedTwice(contents []StoreContent, own string) {
	native := map[string]bool{}
	for _, content := range contents {
		for _, saved := range content.Saved {
			native[saved.ID] = native[saved.ID] || content.RealDir != own
		}
	}
	for i, content := range contents {
		if content.RealDir == own {
			contents[i].Saved = slices.DeleteFunc(content.Saved, func(s transcript.Saved) bool { return native[s.ID] })
		}
	}
}
