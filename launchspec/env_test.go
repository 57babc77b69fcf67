package launchspec

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestScrub(t *testing.T) {
	environ := Environ(words("PATH=/bin GOPATH=/go GH_TOKEN=x NEEDED_KEY=x TMUX=x BERTH_TOKEN=x"))
	for _, test := range []struct {
		name                      string
		policy                    EnvPolicy
		passes, removed, withheld string
	}{
		{"the zero policy", EnvPolicy{}, "GOPATH NEEDED_KEY PATH", "GH_TOKEN", "GH_TOKEN"},
		{"strict", EnvPolicy{Mode: EnvStrict}, "NEEDED_KEY PATH", "GH_TOKEN GOPATH", "GH_TOKEN"},
		{"inherit", EnvPolicy{Mode: EnvInherit}, "GH_TOKEN GOPATH NEEDED_KEY PATH", "", ""},
		{"keep beats the mode, not an id", EnvPolicy{Mode: EnvStrict, Keep: []string{"*"}}, "GH_TOKEN GOPATH NEEDED_KEY PATH", "", ""},
		{"drop beats keep and need", EnvPolicy{Keep: []string{"G*"}, Drop: []string{"*_*"}}, "GOPATH PATH", "GH_TOKEN NEEDED_KEY", ""},
		{"denied beats all", EnvPolicy{Mode: EnvInherit, Keep: []string{"*"}, Denied: []string{"NEEDED_KEY"}}, "GH_TOKEN GOPATH PATH", "NEEDED_KEY", ""},
	} {
		out := test.policy.Scrub(environ, []string{"NEEDED_*"})
		got := []string{strings.Join(out.Env.Names(), " "), strings.Join(out.Removed, " "), strings.Join(out.Withheld, " ")}
		if want := []string{test.passes, test.removed, test.withheld}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", test.name, got, want)
		}
	}
}

func TestWhatAParentAgentSetGoesOnlyWithItsMarker(t *testing.T) {
	for given, want := range map[string]string{
		"GIT_EDITOR=vi":                "GIT_EDITOR",
		"GIT_EDITOR=true CLAUDECODE=1": "",
		"CLAUDE_CODE_CHILD_SESSION=1 CLAUDE_CODE_USE_VERTEX=1":        "CLAUDE_CODE_USE_VERTEX",
		"CODEX_THREAD_ID=1 CODEX_TOOL_CALL_ID=1 NO_COLOR=1 PAGER=cat": "",
		"CODEX_SANDBOX_NETWORK_DISABLED=1 GEMINI_CLI=1":               "",
	} {
		out := EnvPolicy{Mode: EnvInherit}.Scrub(words(given), Claude{}.Needs(nil))
		if got := out.Env.Names(); !slices.Equal(got, words(want)) {
			t.Errorf("%s: %q pass, want %q", given, got, want)
		}
	}
}

func TestWhatLooksLikeACredential(t *testing.T) {
	for secret, entries := range map[bool]string{
		true: `GITHUB_TOKEN=x AWS_SECRET_ACCESS_KEY=x PGPASSWORD=x MYSQL_PWD=x npm_config__authToken=x OPENAI_APIKEY=x
			KEY2=x SENTRY_DSN=x OP_SESSION_work=x A=ghp_madeupmadeupmadeupmadeup A=-----BEGIN+PRIVATE+KEY-----
			A=postgres://me:word@db/app A=redis://:word@cache A=jdbc:mysql://me:w#rd@db
			A=postgres://me:wo/rd@db/app A=jdbc:postgresql://db/app?user=me&password=word A=mysql://db/app?Password=word`,
		false: `GITHUB_TOKEN= PWD=/a OLDPWD=/a SSH_AUTH_SOCK=/s XAUTHORITY=/x GIT_AUTHOR_NAME=x KEYMAP=us MONKEY=x
			TOKENIZERS_PARALLELISM=false MAX_THINKING_TOKENS=1 GIT_CONFIG_KEY_0=a.b LANG=sk-SK https_proxy=http://me:word@proxy
			A=ssh://git@host:22/repo A=http://host:8080/@scope/name A=http://[::1]/a@b A=http://[::1]:80/a@b
			A=http://host:8080?to=a@b A=http://host/reset?password= A=http://a:1,http://b:2/@c`,
	} {
		for _, entry := range words(entries) {
			if name, value, _ := strings.Cut(entry, "="); looksSecret(name, value) != secret {
				t.Errorf("%s looks like a credential: %t", entry, !secret)
			}
		}
	}
}

func TestACloudsCredentialsAreNeededOnlyWhileItIsOn(t *testing.T) {
	for toggle, want := range map[string]bool{
		"CLAUDE_CODE_USE_BEDROCK=1": true, "CLAUDE_CODE_USE_BEDROCK=True": true,
		"CLAUDE_CODE_USE_BEDROCK=0": false, "CLAUDE_CODE_USE_VERTEX=1": false, "A=1": false,
	} {
		if got := Matches(Claude{}.Needs(Environ{toggle}), "AWS_SECRET_ACCESS_KEY"); got != want {
			t.Errorf("with %s, the AWS key is needed: %t", toggle, got)
		}
	}
}

func TestModesAreOrderedByLooseness(t *testing.T) {
	rank := map[EnvMode]int{EnvStrict: 0, EnvSecrets: 1, "": 1, EnvInherit: 2}
	for a := range rank {
		for b := range rank {
			if got := a.LooserThan(b); got != (rank[a] > rank[b]) {
				t.Errorf("%q is looser than %q: %t", a, b, got)
			}
		}
	}
}

func TestWithReplacesEveryEntryOfACopy(t *testing.T) {
	before := Environ{"A=1", "AB=2", "A=3=4"}
	after := before.With("A", "5")
	if !slices.Equal(after, Environ{"AB=2", "A=5"}) || before.Get("A") != "3=4" {
		t.Errorf("got %q from %q", []string(after), []string(before))
	}
}

func TestAnEnvironSurvivesJSONByteForByte(t *testing.T) {
	sent := Environ{"LATIN=caf\xe9", "LINES=a\nb", "EMPTY="}
	data, err := json.Marshal(sent)
	if err != nil {
		t.Fatal(err)
	}
	var got Environ
	if err := json.Unmarshal(data, &got); err != nil || !slices.Equal(got, sent) {
		t.Errorf("got %q, %v", []string(got), err)
	}
}
