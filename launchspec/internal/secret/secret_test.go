package secret

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var sets = flag.String("sets", "testdata", "the folder with credentials.txt and harmless.txt")

var (
	randomPart  = regexp.MustCompile(`<(\w+):(\d+)>`)
	encodedPart = regexp.MustCompile(`(?s)<(base64|zlib) (.*)>`)
	alphabets   = map[string]string{
		"any": upper + lower + digits, "low": lower + digits, "up": upper + digits, "abc": lower, "num": digits,
		"hex": digits + "abcdef", "HEX": digits + "ABCDEF",
		"b64": upper + lower + digits + "+/", "url": upper + lower + digits + "-_",
	}
)

// expand fills in a line's placeholders, which testdata/README.md describes.
func expand(line string, random *rand.Rand) string {
	line = strings.NewReplacer(
		"<uuid>", "<hex:8>-<hex:4>-4<hex:3>-a<hex:3>-<hex:12>", "<nl>", "\n",
		"<jwt>", "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJ<url:80>.<url:43>",
	).Replace(line)
	line = randomPart.ReplaceAllStringFunc(line, func(placeholder string) string {
		parts := randomPart.FindStringSubmatch(placeholder)
		length, _ := strconv.Atoi(parts[2])
		text, alphabet := make([]byte, length), alphabets[parts[1]]
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	})
	return encodedPart.ReplaceAllStringFunc(line, func(placeholder string) string {
		parts := encodedPart.FindStringSubmatch(placeholder)
		if parts[1] == "base64" {
			return base64.StdEncoding.EncodeToString([]byte(parts[2]))
		}
		var packed bytes.Buffer
		packer := zlib.NewWriter(&packed)
		_, _ = packer.Write([]byte(parts[2]))
		_ = packer.Close()
		return base64.URLEncoding.EncodeToString(packed.Bytes())
	})
}

func readSet(t testing.TB, file string) (lines []string) {
	content, err := os.ReadFile(*sets + "/" + file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// misjudged returns the share of a set that is judged wrongly, over 20 fillings of each line.
func misjudged(t *testing.T, file string, secret bool) float64 {
	const fillings = 20
	lines, random, wrong := readSet(t, file), rand.New(rand.NewPCG(1, 2)), 0
	for _, line := range lines {
		before := wrong
		for range fillings {
			name, value, _ := strings.Cut(expand(line, random), "=")
			if In(name, value) != secret {
				wrong++
			}
		}
		if wrong > before {
			t.Logf("wrong %d times in %d: %s", wrong-before, fillings, line)
		}
	}
	share := float64(wrong) / float64(len(lines)*fillings)
	t.Logf("%s: %d variables, %.2f%% judged wrongly", file, len(lines), 100*share)
	return share
}

func TestTheLabelledCredentialsAreWithheld(t *testing.T) {
	if share := misjudged(t, "credentials.txt", true); share > 0.02 {
		t.Errorf("%.1f%% of the credentials pass", 100*share)
	}
}

func TestTheLabelledHarmlessVariablesPass(t *testing.T) {
	if share := misjudged(t, "harmless.txt", false); share > 0.05 {
		t.Errorf("%.1f%% of the harmless variables are withheld", 100*share)
	}
}

func TestEachRuleHolds(t *testing.T) {
	for secret, entries := range map[bool]string{
		true: `GITHUB_TOKEN=x|AWS_SECRET_ACCESS_KEY=x|PGPASSWORD=x|MYSQL_PWD=x|npm_config__authToken=x|OPENAI_APIKEY=x
			KEY2=x|TS_AUTHKEY=x|DB_PASSWORD=123456|DB_PASSWORD=my.pass|A=ghp_madeupmadeupmadeupmadeup
			A=-----BEGIN PRIVATE KEY-----|A=postgres://me:word@db/app|A=redis://:word@cache|A=jdbc:mysql://me:w#rd@db
			A=postgres://me:wo/rd@db/app|A=jdbc:postgresql://db/app?user=me&password=word
			A=mysql://db/app?Password=word
			DB_URL=root:PW@tcp(h:3306)/d|PG_CONNINFO=host=h password=PW|PIP_EXTRA_INDEX_URL=https://T@h/
			OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer T|MAVEN_OPTS=-Dhttps.proxyPassword=PW
			http.extraheader=Authorization: Bearer T|A=--password word|A=https://a.example https://me:word@b.example
			NEXT_PUBLIC_OPENAI_KEY=sk-madeupmadeupmadeupmadeup|A=bWU6c29tZS1wYXNzd29yZA==
			DB_PASSWORD=prod_word|API_KEY=prod_4f9a|DB_PASSWORD=age1234|API_TOKEN=acct_1Hq7ZkLm3Xv9Rt2B
			DB_URL=prod_me:PW@h:5432
			JWT_SECRET=my.words|APP_SECRET=123456|SECRET_KEY=my.words|API_KEY=my.words|API_KEY=12345678
			POSH_GITHUB_TOKEN=x|npm_package_config_password=x`,
		false: `GITHUB_TOKEN=|PWD=/a|OLDPWD=/a|SSH_AUTH_SOCK=/s|XAUTHORITY=/x|GIT_AUTHOR_NAME=x|KEYMAP=us|MONKEY=x
			TOKENIZERS_PARALLELISM=false|MAX_THINKING_TOKENS=1|LANG=sk-SK|A=ssh://git@host:22/repo
			A=http://host:8080/@scope/name|A=http://[::1]/a@b|A=http://[::1]:80/a@b|A=http://host:8080?to=a@b
			A=http://host/reset?password=|A=http://a:1,http://b:2/@c|TIKTOKEN_CACHE_DIR=/tmp/t|AUTH0_DOMAIN=a.example
			JWT_EXPIRES_IN=15m|SKIP_AUTH=true|NEXT_PUBLIC_SUPABASE_ANON_KEY=eyJhbGciOiJIUzI1NiJ9.e30.x
			JIRA_PROJECT_KEY=WEB|API_KEY=op://work/api/key|DB_PASSWORD=/run/secrets/db
			A=prod_NWjs8kKbJWmuuc|A=price_1MoBy5LkdIwHu7ixZhnattbh|MAX_TOKEN=128000|SKIP_SECRET=1
			PROXY_AUTH=a.example`,
	} {
		for entry := range strings.FieldsFuncSeq(entries, func(r rune) bool { return r == '|' || r == '\n' }) {
			name, value, _ := strings.Cut(strings.TrimSpace(entry), "=")
			if In(name, value) != secret {
				t.Errorf("%s holds a credential: %t", entry, !secret)
			}
		}
	}
}

func FuzzIn(f *testing.F) {
	f.Add("A_KEY", `{"a":"b"} https://u:p@h/?x=%zz --token ''`)
	f.Fuzz(func(t *testing.T, name, value string) {
		if !isKnownHarmless(name) && !In(name, value+" -----BEGIN PRIVATE KEY-----") {
			t.Errorf("a private key passes in %s=%s", name, value)
		}
		In(name, value)
	})
}

func BenchmarkAVariable(b *testing.B) {
	var entries []string
	for _, line := range readSet(b, "harmless.txt") {
		entries = append(entries, expand(line, rand.New(rand.NewPCG(1, 2))))
	}
	for i := 0; b.Loop(); i++ {
		name, value, _ := strings.Cut(entries[i%len(entries)], "=")
		In(name, value)
	}
}
