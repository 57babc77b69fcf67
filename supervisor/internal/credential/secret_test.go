package credential

import (
	"strings"
	"testing"
)

func TestASecretIsFoundInJSONHoweverItIsEscaped(t *testing.T) {
	for _, text := range []string{`"key-a/b+c<"`, `"key-a\/b\u002Bc\u003c"`, `"key-a\\\/b+c\\u003c"`} {
		if got := string(Secret{"key-a/b+c<"}.RedactJSON([]byte(text))); got != `"[hidden]"` {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestAShortSecretIsNotFoundByChance(t *testing.T) {
	for secret, text := range map[string][2]string{
		"x":    {`{"text":"Bearer x"}`, `{"text":"Bearer [hidden]"}`},
		"1234": {`{"id":1234}`, `{"id":1234}`},
		"a/b":  {`["a\/b","Bearer a\/b"]`, `["a\/b","Bearer [hidden]"]`},
	} {
		s := Secret{secret}
		if got := string(s.RedactJSON([]byte(text[0]))); got != text[1] {
			t.Errorf("%s: got %s, want %s", secret, got, text[1])
		}
		if s.In("/usr/"+secret) || !s.In(secret) {
			t.Errorf("%s counts as a part of a text, or not as the whole", secret)
		}
	}
}

func TestThePartsOfASecret(t *testing.T) {
	for text, want := range map[string]string{
		"YWJj==": "", "Negotiate YWJj==": "YWJj==", `sid=abc; lang="en"`: "abc en", "": "",
	} {
		var got []string
		for _, part := range NewSecret(text).Parts()[1:] {
			got = append(got, part.text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q has the parts %q", text, got)
		}
	}
}
