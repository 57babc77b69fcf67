package settings

import (
	"fmt"
	"maps"
	"slices"

	"github.com/BurntSushi/toml"
)

// A reference is a key whose value names a profile, a service or a host.
type reference struct{ from, to toml.Key }

func (r reference) String() string { return fmt.Sprintf("%s names %s", r.from, r.to) }

// brokenReferences returns those whose table the settings lack. Such a file loads, so that it can be written one
// key at a time, but the profile or the target cannot be used.
func (s Settings) brokenReferences() (broken []reference) {
	checkHost := func(host string, from ...string) {
		if host != "" && host != Local && s.Hosts[host] == nil {
			broken = append(broken, reference{from, toml.Key{"hosts", host}})
		}
	}
	if name := s.Panes.DefaultProfile; s.Profiles[name] == nil {
		broken = append(broken, reference{toml.Key{"panes", "default_profile"}, toml.Key{"profiles", name}})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Profiles)) {
		checkHost(s.Profiles[name].Host, "profiles", name, "host")
		for _, service := range s.Profiles[name].Services {
			if s.Services[service] == nil {
				from := toml.Key{"profiles", name, "services"}
				broken = append(broken, reference{from, toml.Key{"services", service}})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Targets)) {
		checkHost(s.Targets[name].Host, "targets", name, "host")
	}
	return broken
}
