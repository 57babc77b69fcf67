package secret

import (
	"net/url"
	"slices"
	"strings"
)

// This file finds a secret that is only a part of a value.

// privateTokens has the starts of the keys of well-known services. A key that is a whole value is caught
// without them, by its look.
var privateTokens = []string{
	"sk-", "sk_", "rk_live_", "rk_test_", "whsec_", "sb_secret_", "ghp_", "gho_", "ghs_", "ghu_", "ghr_",
	"github_pat_", "glpat-", "gldt-", "glrt-", "glptt-", "xoxb-", "xoxp-", "xoxa-", "xoxe", "xapp-", "AKIA", "ASIA",
	"ya29.", "GOCSPX-", "hf_", "npm_", "pypi-", "dckr_pat_", "dop_v1_", "hvs.", "hvb.", "SG.", "shpat_", "tskey-",
	"lin_api_", "gsk_", "xai-", "pplx-", "glsa_", "glc_", "sntrys_", "sntryu_", "ATATT", "dp.st.", "dp.pt.", "ops_",
	"PMAK-", "NRAK-", "sbp_", "rubygems_", "r8_", "dapi", "figd_", "ntn_", "secret_", "pul-", "nfp_", "squ_", "sqp_",
	"lsv2_", "pscale_", "shpss_",
}

// sharedTokens are secret too, except under a name that says that they are public.
var sharedTokens = []string{"AIza", "eyJhbG", "eyJ0eX", "eyJraW"}

// longestPart bounds what is read around each separator, so that the cost is linear.
const longestPart = 256

func carriesSecret(n name, value string) bool {
	if hasPrivateKey(value) || hasToken(value, privateTokens) || hasToken(value, sharedTokens) {
		return true
	}
	if isPublicKey(value) || isReference(value) {
		return false
	}
	if hasURLPassword(value) || hasSecretURL(n, value) || hasBareLogin(n, value) {
		return true
	}
	if unescaped, err := url.PathUnescape(value); err == nil {
		value = unescaped
	}
	return hasSecretOption(n, value) || hasSecretPair(n, value)
}

func hasPrivateKey(value string) bool {
	return strings.Contains(value, "PRIVATE KEY-----") || strings.Contains(value, "PRIVATE KEY BLOCK-----") ||
		strings.Contains(value, "AGE-SECRET-KEY-") || strings.Contains(value, "PuTTY-User-Key-File")
}

func hasToken(value string, prefixes []string) bool {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isNameCharacter(r) }) {
		if len(word) >= 20 && hasAnyPrefix(word, prefixes...) && (len(word) == len(value) || isNoisy(word)) &&
			!isPath(word) && !isHost(word) {
			return true
		}
	}
	return false
}

func isNameCharacter(r rune) bool {
	return r < 128 && (isLetter(byte(r)) || isDigit(byte(r))) || r == '_' || r == '-' || r == '.'
}

// afterSchemes returns what follows the "://" of each URL in a value.
func afterSchemes(value string) (rests []string) {
	for _, rest := range strings.Split(value, "://")[1:] {
		if end := strings.IndexAny(rest, " \n\""); end >= 0 {
			rest = rest[:end]
		}
		rests = append(rests, rest)
	}
	return rests
}

// hasURLPassword does without url.Parse, which rejects the unescaped passwords and nested
// schemes that connection strings often have.
func hasURLPassword(value string) bool {
	return slices.ContainsFunc(afterSchemes(value), func(rest string) bool {
		user, _, hasUser := strings.Cut(rest, "@")
		if !hasUser || strings.HasPrefix(user, "[") {
			return false
		}
		end := strings.IndexAny(user, "/?,;")
		if end < 0 {
			_, password, _ := strings.Cut(user, ":")
			return password != "" && !isReference(password)
		}
		// After a host and its port, the "@" is part of a path, a query or a list.
		_, port, _ := strings.Cut(user[:end], ":")
		return strings.Trim(port, digits) != ""
	})
}

var (
	loginName = pattern(`^[A-Z]?[a-z]+([A-Z._-]?[a-z]+|%40)*\d{0,4}:?$`)
	hookURL   = pattern(
		`hook|infura\.io|alchemy|quiknode|hc-ping|heartbeat|/triggers?/|/bot\d|/receiver/|/inputs/|/t/|/key/|/token/`)
)

// hasSecretURL finds a token in the place of a URL's user, or in its path.
func hasSecretURL(n name, value string) bool {
	return slices.ContainsFunc(afterSchemes(value), func(rest string) bool {
		rest, query, _ := strings.Cut(rest, "?")
		authority, path, _ := strings.Cut(rest, "/")
		user, _, hasUser := strings.Cut(authority, "@")
		if hasUser && user != "" && !strings.Contains(user, "$") {
			isWeb := strings.Contains(value, "http")
			if isOpaque(user) || isWeb && !loginName().MatchString(user) {
				return true
			}
		}
		if strings.Contains(rest, "hooks/catch/") || slices.ContainsFunc(strings.Split(query, "&"), isKeyParameter) {
			return true
		}
		isHook := n.has(hookWords) || hookURL().MatchString(rest)
		return slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool {
			isKey := isRandom(part) && isMixedCase(part) && len(part) >= 24 &&
				!strings.Contains(authority, "google.com")
			return isKey || isHook && len(part) >= 16 && isOpaque(part)
		})
	})
}

// isKeyParameter reports a part of a query that holds a key under a name which does not say so.
func isKeyParameter(parameter string) bool {
	label, value, _ := strings.Cut(parameter, "=")
	return wordList(" p k t code appid app_id ").has(label) && len(value) >= 8 && isOpaque(value) ||
		isRandom(value) && isMixedCase(value) && !parseName(label).isIdentifier()
}

var (
	// bareLogin is user:password@host, or Oracle's user/password@host.
	bareLogin    = pattern(`^(jdbc:oracle:\w+:)?[\w.-]+[:/][^\s/]+@\S`)
	clearAddress = pattern(`@((tcp|unix)\(|/|\(|[\w.-]+:\d{2,5}\b)`)
)

func hasBareLogin(n name, value string) bool {
	if !strings.Contains(value, "@") || hasAnyPrefix(value, "mailto:", "jdbc:oracle:thin:@") ||
		strings.Contains(value, "@sha256:") {
		return false
	}
	if hasAnyPrefix(value, ":pserver:", "sip:", "sips:") {
		login, _, _ := strings.Cut(value[1:], "@")
		return strings.Count(login, ":") > 1
	}
	return bareLogin().MatchString(value) && (n.has(connectionWords) || clearAddress().MatchString(value))
}

// isTyped reports what looks like a password after a short option, which may as well take a port or a name.
func isTyped(word string) bool {
	return len(word) >= 8 && isMixedCase(word) && strings.ContainsAny(word, digits) &&
		!strings.ContainsAny(word, "/=:.")
}

var mySQL = pattern(`(?i)mysql|maria`)

// hasSecretOption finds "--password x", "-u user:x", MySQL's "-px", "Bearer x" and a netrc's entry.
func hasSecretOption(n name, value string) bool {
	words := strings.Fields(value)
	isMySQL := strings.Contains(value, "-p") && mySQL().MatchString(strings.Join(n, " ")+" "+value)
	for i, word := range words {
		joined, isShort := strings.CutPrefix(strings.Replace(word, "/p:", "-p", 1), "-p")
		if isShort && joined != "" && (isMySQL || isTyped(joined)) || strings.HasPrefix(word, "pass:") && i > 0 {
			return true
		}
		if i == 0 || word[0] == '-' {
			continue
		}
		option, word := words[i-1], strings.Trim(word, `"',`)
		scheme := strings.ToLower(option[strings.LastIndexAny(option, `=:"'`)+1:])
		switch {
		case word == "":
		case wordList(" -u -U --user --proxy-user ").has(option) && isLogin(strings.Replace(word, ",", ":", 1)),
			wordList(" -p -P /p -w -a ").has(option) && isTyped(word),
			option[0] == '-' && !strings.Contains(option, "=") && !strings.HasPrefix(word, "id=") &&
				isSecretPart(parseName(option), word),
			wordList(" bearer basic token ").has(scheme) && (isOpaque(word) || isLogin(string(decodeBase64(word)))),
			scheme == "bearer" && len(word) >= 16 && !isReference(word),
			option == "password" && slices.ContainsFunc(words[max(i-5, 0):i], wordList(" login user ").has),
			option == "echo" && n.promise() != saysNothing && !isReference(word),
			option == "-p" && i > 1 && words[i-2] == "sshpass":
			return true
		}
	}
	return false
}

// hasSecretPair finds name=value, "name": "value" and Name: value, as they stand in connection
// strings, queries, headers, option lists, JSON and YAML, and XML's <name>value.
func hasSecretPair(outer name, text string) bool {
	for i := range len(text) {
		if text[i] != '=' && text[i] != ':' && text[i] != '>' {
			continue
		}
		before, after := text[max(i-longestPart, 0):i], text[i+1:min(i+longestPart, len(text))]
		label := strings.TrimRight(before, `"'\] `)
		isField := label != before || strings.HasPrefix(after, " ") || outer.has(headerWords)
		label = label[strings.LastIndexFunc(label, func(r rune) bool { return !isNameCharacter(r) })+1:]
		if text[i] == ':' && !isField && !strings.HasPrefix(strings.ToLower(label), "x-") {
			continue // A port, a tag, or a list of paths.
		}
		value := strings.TrimLeft(after, `"'\> `)
		if end := strings.IndexAny(value, " \t\r\n\"'\\&;,<"); end >= 0 {
			value = value[:end]
		}
		if value == "" || strings.ContainsRune("[=", rune(value[0])) || value == "{" {
			continue
		}
		n := parseName(label)
		isKey := len(value) >= 32 && isMixedCase(value) && !n.isPublic() && isSecret(n, value) && isRandom(value)
		isKey = isKey && text[i] == ':' && !wordList(" n x y x5c ").has(label) // Those are of a public key in JSON.
		if isKey || isSecretPart(n, value) || outer.has(headerWords) && !n.isIdentifier() && isOpaque(value) {
			return true
		}
	}
	return false
}

// isSecretPart judges a named part of a value. Only its name can make it a secret, since
// options and queries are full of ids.
func isSecretPart(n name, value string) bool {
	if n.promise() == saysNothing || n.isPublic() {
		return false
	}
	if _, word := n.subject(); n.isBareKey() || word == "AUTH" { // Either is a common name for a setting.
		return isOpaque(value) && !isPath(value) && !isURL(value) || word == "AUTH" && isLogin(value)
	}
	return isSecret(n, value)
}
