package launchspec

import (
	"encoding/json"
	"os/exec"
	"reflect"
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
		{"keep beats the mode, not an id", EnvPolicy{Mode: EnvStrict, Keep: []string{"*"}},
			"GH_TOKEN GOPATH NEEDED_KEY PATH", "", ""},
		{"drop beats keep and need", EnvPolicy{Keep: []string{"G*"}, Drop: []string{"*_*"}}, "GOPATH PATH",
			"GH_TOKEN NEEDED_KEY", ""},
		{"denied beats all", EnvPolicy{Mode: EnvInherit, Keep: []string{"*"}, Denied: []string{"NEEDED_KEY"}},
			"GH_TOKEN GOPATH PATH", "NEEDED_KEY", ""},
	} {
		out := test.policy.Scrub(testKinds, environ, []string{"NEEDED_*"})
		got := []string{
			strings.Join(out.Env.Names(), " "), strings.Join(out.Removed, " "), strings.Join(out.Withheld, " "),
		}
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
		out := EnvPolicy{Mode: EnvInherit}.Scrub(testKinds, words(given), Claude{}.Needs(nil))
		if got := out.Env.Names(); !slices.Equal(got, words(want)) {
			t.Errorf("%s: %q pass, want %q", given, got, want)
		}
	}
}

func TestAProxyPassesAndIsNamedIfItHoldsAPassword(t *testing.T) {
	environ := Environ{"https_proxy=http://me:word@proxy", "HTTP_PROXY=http://proxy", "GOPROXY=https://me:word@go"}
	out := EnvPolicy{}.Scrub(testKinds, environ, nil)
	got := [][]string{out.Env.Names(), out.ProxyPasswords, out.Withheld}
	if want := [][]string{{"HTTP_PROXY", "https_proxy"}, {"https_proxy"}, {"GOPROXY"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if kept := (EnvPolicy{Keep: []string{"https_proxy"}}).Scrub(testKinds, environ, nil); kept.ProxyPasswords != nil {
		t.Errorf("%q is named, though the settings keep it", kept.ProxyPasswords)
	}
}

func TestGitWorksWithoutOneOfItsEntries(t *testing.T) {
	environ := Environ{
		"GIT_CONFIG_COUNT=5",
		"GIT_CONFIG_KEY_0=http.extraheader", "GIT_CONFIG_VALUE_0=Authorization: Bearer word",
		"GIT_CONFIG_KEY_1=user.name", "GIT_CONFIG_VALUE_1=Me",
		"GIT_CONFIG_KEY_2=url.https://me:word@a.example/.insteadOf", "GIT_CONFIG_VALUE_2=https://a.example/",
		"GIT_CONFIG_KEY_3=sendemail.smtpPass", "GIT_CONFIG_VALUE_3=word",
		"GIT_CONFIG_KEY_4=core.pager", "GIT_CONFIG_VALUE_4=",
	}
	for _, test := range []struct {
		policy EnvPolicy
		want   string
	}{
		{EnvPolicy{}, "user.name=Me\ncore.pager=\n"},
		{EnvPolicy{Drop: []string{"GIT_CONFIG_VALUE_1"}}, "core.pager=\n"},
		{EnvPolicy{Drop: []string{"GIT_CONFIG_KEY_*"}}, ""},
		{EnvPolicy{Keep: []string{"GIT_CONFIG_VALUE_3"}}, "user.name=Me\nsendemail.smtppass=word\ncore.pager=\n"},
	} {
		git := exec.Command("git", "config", "--list")
		git.Dir, git.Env = t.TempDir(), test.policy.Scrub(testKinds, environ, nil).Env.With("GIT_CONFIG_NOSYSTEM", "1")
		if got, err := git.CombinedOutput(); err != nil || string(got) != test.want {
			t.Errorf("%+v: git has %q, %v; want %q", test.policy, got, err, test.want)
		}
		if strings.Contains(strings.Join(git.Env, " "), "a.example") {
			t.Errorf("%+v: half of an entry is left", test.policy)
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

func TestAProvidersPrefixDoesNotPassItsAdminKey(t *testing.T) {
	environ := Environ{"ANTHROPIC_API_KEY=k", "ANTHROPIC_ADMIN_KEY=k", "ANTHROPIC_ADMIN_API_KEY=k"}
	got := EnvPolicy{}.Scrub(nil, environ, []string{"ANTHROPIC_*", "ANTHROPIC_ADMIN_API_KEY"})
	if !slices.Equal(got.Withheld, []string{"ANTHROPIC_ADMIN_KEY"}) || len(got.Env) != 2 {
		t.Errorf("got %+v", got)
	}
}
