package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// maxOwnAgents bounds the files that each launch reads.
const maxOwnAgents = 100

// An OwnAgent is an agent that the person describes in a file beside the settings.
type OwnAgent struct {
	Path string
	// Description is nil if the file does not load, and Fault then says why. That stops only this agent's launches.
	Description *launchspec.Description
	Fault       string
}

// DefaultsBeside returns the defaults, with the agents that are described beside the settings file at path.
func DefaultsBeside(path string) Settings {
	s, folder := Defaults(), filepath.Join(filepath.Dir(path), "agents")
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("your own agents are left out: %v", err))
	}
	for _, entry := range entries {
		name, isTOML := strings.CutSuffix(strings.ToLower(entry.Name()), ".toml")
		if !isTOML || strings.HasPrefix(name, ".") { // Editors keep their locks and backups in hidden files.
			continue
		}
		file := filepath.Join(folder, entry.Name())
		if len(s.OwnAgents) == maxOwnAgents {
			s.Warnings = append(s.Warnings,
				fmt.Sprintf("%s and the files after it are left out: berth reads %d at most", file, maxOwnAgents))
			break
		}
		if err := s.checkAgentName(name); err != nil {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s is left out: %v; rename the file", file, err))
			continue
		}
		s.addAgent(name, file)
	}
	return s
}

// checkAgentName refuses a name that would not do for a command, or that stands for more than a description.
func (s Settings) checkAgentName(name string) error {
	kind, unknown := sidecar.Kinds().Named(name)
	_, described := kind.(launchspec.Described)
	_, own := s.OwnAgents[name]
	if !described && !own && (unknown == nil || s.Profiles[name] != nil) || strings.HasSuffix(name, "-acp") {
		return fmt.Errorf("berth keeps the name %s for a built-in profile", name)
	}
	return launchspec.CheckAgentName(name)
}

func (s *Settings) addAgent(name, file string) {
	own := OwnAgent{Path: file}
	description, err := readDescription(name, file)
	if other, twice := s.OwnAgents[name]; twice {
		own.Fault = fmt.Sprintf("%s and %s both describe %s; keep one", other.Path, file, name)
	} else if err != nil {
		own.Fault = err.Error()
	} else {
		own.Description = description
	}
	s.OwnAgents[name] = own
	s.Profiles[name] = &Profile{Kind: name, Grant: api.GrantTab, BuiltIn: true, builtInKind: name}
}

func readDescription(name, file string) (*launchspec.Description, error) {
	if _, err := os.Stat(file); err != nil { // To Text, a link that leads nowhere is an empty file.
		return nil, err
	}
	content, err := Text(file)
	if err == nil {
		err = CheckBounds(file, content)
	}
	if err != nil {
		return nil, err
	}
	description, err := launchspec.ParseDescription(name, []byte(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return description, nil
}

// Kind returns the kind with that name. A description of the person's replaces one that berth ships.
func (s Settings) Kind(name string) (launchspec.Kind, error) {
	own, found := s.OwnAgents[name]
	switch {
	case !found:
		return sidecar.Kinds().Named(name)
	case own.Description == nil:
		return nil, errors.New(own.Fault)
	}
	return launchspec.Described{Description: own.Description}, nil
}

// KindOrBare is [Settings.Kind] for a pane's kind, whose description may have gone or broken since its launch.
func (s Settings) KindOrBare(name string) launchspec.Kind {
	kind, err := s.Kind(name)
	if err != nil {
		return sidecar.Kinds().Launched(name)
	}
	return kind
}

// KindNames returns the names of berth's kinds, followed by those of the person's own agents.
func (s Settings) KindNames() (names []string) {
	for _, kind := range sidecar.Kinds() {
		names = append(names, kind.Name())
	}
	for _, name := range slices.Sorted(maps.Keys(s.OwnAgents)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// hasOwnInterface reports whether a name is that of a kind which runs in the terminal lane.
func (s Settings) hasOwnInterface(name string) bool {
	_, own := s.OwnAgents[name]
	kind, err := sidecar.Kinds().Named(name)
	return own || err == nil && kind.Traits().Lanes[0] == launchspec.LaneTerminal
}
