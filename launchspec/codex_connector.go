package launchspec

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	// codexConnectorConfig holds a JSON object that codex-acp applies on top of Codex's files.
	codexConnectorConfig = "CODEX_CONFIG"
	// codexOwnConfig has the person's value, while codexConnectorConfig has berth's servers too.
	codexOwnConfig = "CODEX_BERTH_OWN_CONFIG"
	// codexConnectorName is how the codex-acp that reads this variable introduces itself.
	// Another program has the same command, and takes servers only from the session.
	codexConnectorName = "@agentclientprotocol/codex-acp"
)

// addCodexConnectorServers configures the session's servers, since ACP cannot give a server a time
// limit. If the person's own value is unreadable, it stays, so that the connector complains about it.
func (l *Launch) addCodexConnectorServers(ACPLaunchSpec, Runtime) {
	const table = "mcp_servers"
	own := cmp.Or(l.Env.Get(codexConnectorConfig), "{}")
	var config map[string]any
	decoder := json.NewDecoder(strings.NewReader(own))
	decoder.UseNumber()
	if len(l.Session.Servers) == 0 || !json.Valid([]byte(own)) || decoder.Decode(&config) != nil || config == nil {
		return
	}
	// Codex applies the keys in no fixed order, so the table could replace a dotted key that is part of it.
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if strings.HasPrefix(key, table+".") {
			setNested(config, strings.Split(key, "."), config[key])
			delete(config, key)
		}
	}
	for _, server := range l.Session.Servers {
		setNested(config, []string{table, server.Name}, map[string]any{
			"command": server.Argv[0], "args": server.Argv[1:], "tool_timeout_sec": codexToolSeconds,
		})
	}
	content, _ := json.Marshal(config) // All of it has been parsed or made here.
	l.Env = l.Env.With(codexConnectorConfig, string(content)).With(codexOwnConfig, own)
	l.Session.ConfiguredAgent = codexConnectorName
}

// setNested sets the value at a path of keys, and makes the objects on the way.
func setNested(object map[string]any, path []string, value any) {
	for _, key := range path[:len(path)-1] {
		inner, isObject := object[key].(map[string]any)
		if !isObject {
			inner = map[string]any{}
			object[key] = inner
		}
		object = inner
	}
	object[path[len(path)-1]] = value
}

// outsideCodexConnector restores the person's own configuration. With a pane's
// servers in it, an agent that is started inside that pane would use them.
func outsideCodexConnector(environ Environ) Environ {
	own := environ.Get(codexOwnConfig)
	if own == "" {
		return environ
	}
	return slices.DeleteFunc(environ.With(codexConnectorConfig, own), func(entry string) bool {
		return strings.HasPrefix(entry, codexOwnConfig+"=") || entry == codexConnectorConfig+"={}"
	})
}
