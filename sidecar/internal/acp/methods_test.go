package acp

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
)

func TestEachKindOfMethodGetsItsAdvice(t *testing.T) {
	kind := launchspec.ACP{Connector: &launchspec.Connector{ACPArgs: []string{"acp"}, Needs: []string{"OWN_*"}}}
	plain := launchspec.Program{Command: "agent", Args: []string{"--model", "big"}}
	wrapped := launchspec.Program{
		Command: "npx", ProfileArgs: []string{"agent", "acp", "--api-key", "sk-made-up-0123456789abcdef", "-v"},
		Env: launchspec.EnvPolicy{Keep: []string{"KEPT"}, Set: []string{"AGENT_HOME"}},
	}
	for _, c := range []struct {
		method  string
		program launchspec.Program
		want    string
	}{
		{`{"id": "browser"}`, plain, ""},
		{`{"type": "later"}`, plain, ""},
		{`{"type": "terminal", "args": ["log in"], "env": {"MODE": "tty"}}`, plain,
			`run "env MODE=tty agent acp 'log in'" in a terminal`},
		{`{"type": "terminal", "args": ["--setup"]}`, wrapped, `run "npx agent acp --api-key SECRET -v --setup" ` +
			`in a terminal that has the variables of the profile's env.set`},
		{`{"_meta": {"terminal-auth": {"command": "agent", "args": ["login"]}}}`, plain,
			`run "agent login" in a terminal`},
		{`{"type": "env_var", "varName": "OWN_KEY"}`, plain, "export OWN_KEY"},
		{`{"type": "env_var", "vars": [{"name": "KEPT"}, {"name": "OTHER_KEY", "optional": true}]}`, wrapped,
			"export KEPT (and if needed OTHER_KEY) and add OTHER_KEY to the profile's env.keep"},
	} {
		var methods authMethods
		if err := json.Unmarshal([]byte("["+c.method+"]"), &methods); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(methods.advice(kind, c.program), "; "); got != c.want {
			t.Errorf("%s gets %q, not %q", c.method, got, c.want)
		}
		if byAgent := len(methods.byAgent()) == 1; byAgent != strings.Contains(c.method, "browser") {
			t.Errorf("the agent carries out %s: %t", c.method, byAgent)
		}
	}
}
