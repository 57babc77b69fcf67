package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/settings"
)

// DuplicateFix says what to do about a [Duplicate].
const DuplicateFix = "remove it there, or leave the service out of this profile"

// A Duplicate is a server of the agent's own that seems to be one of its services.
type Duplicate struct{ Service, Server, Where string }

func (d Duplicate) String() string {
	return fmt.Sprintf("the agent's own server %q, in %s, seems to be the service %s too: it may be signed in to another account, and the agent may write twice",
		d.Server, d.Where, d.Service)
}

// A configuration is the part of any agent's file that has MCP servers.
type configuration struct {
	Servers  map[string]ownServer     `json:"mcpServers" toml:"mcp_servers"`
	MCP      map[string]ownServer     `json:"mcp" toml:"-"`
	Projects map[string]configuration `json:"projects" toml:"-"`
}

type ownServer struct {
	URL     string `json:"url" toml:"url"`
	HTTPURL string `json:"httpUrl" toml:"-"`
	// A local relay has the URL among its arguments.
	Args    []string `json:"args" toml:"args"`
	Command []string `json:"command" toml:"-"`
	Enabled *bool    `json:"enabled" toml:"enabled"`
}

// Duplicates reads the agent's own configuration, and changes none of it.
func (d Draft) Duplicates(s settings.Settings, environ launchspec.Environ) (found []Duplicate) {
	if !d.Kind.IsAgent() || len(d.Lent) == 0 {
		return nil
	}
	folders := []string{d.Dir}
	for dir := d.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Dir(dir))
	}
	contents := d.configurations(environ)
	for _, where := range slices.Sorted(maps.Keys(contents)) {
		servers := serversIn(where, contents[where], folders)
		for _, server := range slices.Sorted(maps.Keys(servers)) {
			for _, name := range d.Lent {
				if service := s.Services[name]; service != nil && servers[server].seems(server, service) {
					found = append(found, Duplicate{name, server, where})
				}
			}
		}
	}
	return found
}

// configurations returns the agent's files, by their paths.
func (d Draft) configurations(environ launchspec.Environ) map[string][]byte {
	contents := map[string][]byte{}
	var paths []string
	if claude, ok := d.Spec().(launchspec.ClaudeLaunchSpec); ok {
		var inline []string
		paths, inline = claude.Configs()
		for i, content := range inline {
			contents[fmt.Sprintf("inline JSON argument %d", i+1)] = []byte(content)
		}
	}
	// An adapter such as codex-acp reads the files of the agent that it is named for.
	names := strings.Join([]string{d.Kind.Name(), filepath.Base(d.Command), d.name}, " ")
	for _, kind := range launchspec.Kinds() {
		if strings.Contains(names, kind.Name()) {
			paths = append(paths, sidecar.ConfigFiles(kind, d.Dir, environ)...)
		}
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(d.Dir, path)
		}
		// Reading a pipe, as from <(…), would take its content away from the agent.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			contents[path], _ = os.ReadFile(path)
		}
	}
	return contents
}

// notJSON matches a comment or a trailing comma, and captures what must stay:
// a string, or the bracket after the comma.
var notJSON = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?:\s|//[^\n]*\n)*([}\]])`)
})

// serversIn takes what it can read. It is for the agent to complain of the rest.
func serversIn(path string, content []byte, folders []string) map[string]ownServer {
	var config configuration
	switch content = bytes.TrimPrefix(content, []byte("\uFEFF")); {
	case filepath.Ext(path) == ".toml":
		if settings.CheckBounds(path, string(content)) == nil {
			_ = toml.Unmarshal(content, &config)
		}
	case filepath.Ext(path) == ".yaml":
		config.Servers = serversInYAML(string(content))
	case json.Valid(content):
		_ = json.Unmarshal(content, &config)
	default:
		_ = json.Unmarshal(notJSON().ReplaceAll(content, []byte("$1$2")), &config)
	}
	servers := map[string]ownServer{}
	maps.Copy(servers, config.Servers)
	maps.Copy(servers, config.MCP)
	for _, folder := range folders {
		maps.Copy(servers, config.Projects[folder].Servers)
	}
	return servers
}

// serversInYAML reads the keys under mcp_servers, if that is a block. Every word
// below a key counts as an argument, which is enough to find a URL.
func serversInYAML(content string) map[string]ownServer {
	servers := map[string]ownServer{}
	var section, name string
	var nameIndent int
	for line := range strings.Lines(content) {
		line, _, _ = strings.Cut(" "+line, " #")
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',[]{}", r) })
		if len(words) == 0 {
			continue
		}
		switch indent := len(line) - len(strings.TrimLeft(line, " ")) - 1; {
		case indent == 0:
			section, name = words[0], ""
		case name == "" || indent <= nameIndent:
			name, nameIndent = strings.TrimSuffix(words[0], ":"), indent
		}
		if section == "mcp_servers:" && name != "" {
			server := servers[name]
			if server.Args = append(server.Args, words...); slices.Equal(words, []string{"enabled:", "false"}) {
				server.Enabled = new(false)
			}
			servers[name] = server
		}
	}
	return servers
}

// seems reports whether a server has the service's name, or speaks to its origin.
func (o ownServer) seems(name string, service *settings.Service) bool {
	if o.Enabled != nil && !*o.Enabled {
		return false
	}
	address, err := credential.ParseURL(service.URL)
	return gist(name) == gist(service.Name) || err == nil && slices.ContainsFunc(slices.Concat([]string{o.URL, o.HTTPURL}, o.Args, o.Command), func(word string) bool {
		other, err := credential.ParseURL(word[max(strings.Index(word, "http"), 0):])
		return err == nil && sameServer(address, other)
	})
}

func sameServer(a, b *url.URL) bool {
	return credential.Origin(a) == credential.Origin(b) || credential.IsLoopback(a) && credential.IsLoopback(b) && a.Port() == b.Port()
}

// gist is a server's name without the words that any might have.
func gist(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_. ", r) })
	return cmp.Or(strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "mcp" || word == "server" }), ""), name)
}
