package secret

import (
	"crypto/x509"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file has the shapes of a whole value.

// pattern compiles on first use, so that a command which scrubs nothing does not pay for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	quantity = pattern(
		`(?i)^(-?\d{1,9}|(\d+(\.\d+)? ?(ns|us|ms|s|m|h|d|w|y|[kmg]i?b?|(sec|min|hour|day|week)[a-z]*))+)$`)
	dateOrVersion = pattern(`^(\d{4}-\d\d-\d\d[T \d:.+Z-]*|[v^~]?\d+\.\d+(\.\d+)?)$`)
	host          = pattern(`^(localhost|(\d{1,3}\.){3}\d{1,3}|([a-z0-9-]*\.)+[a-z]{2,12})(:\d{1,5})?$`)
	address       = pattern(`^[a-zA-Z][\w+.:-]*://\S*$`)
	keystroke     = pattern(`^(\^.|\\.{1,3}|(?i:ctrl|alt|meta|super|shift|c|m)[-+]\S{1,12}|F\d\d?|[A-Z]{2,6}(-\d+)?)$`)
	login         = pattern(`^[\w.@+-]{1,64}:[^\s/]\S{3,}$`)
	labelled      = pattern(`^[A-Za-z][a-z]{2,}[-/:]`)
	ageRecipient  = pattern(`^age1[a-z0-9]{58}`)
	serviceID     = pattern(`^((price|acct|prj|asst)_[A-Za-z0-9]{16,28}|ocid1\.[\w.-]+)$`)
	uuid          = pattern(`(?i)^([\w@!.-]{1,32}[-_=:])?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

func isFlag(value string) bool {
	const flags wordList = " true false yes no on off 0 1 none null nil enabled disabled auto always never "
	return flags.has(strings.ToLower(value))
}

// isMethod reports the name of a way to sign in, a place where secrets are kept, or a log level.
func isMethod(value string) bool {
	const methods wordList = " basic digest plain login oauth oauth2 oidc saml sso ldap iam jwt kerberos ntlm mtls " +
		"anonymous required optional default include omit same-origin netrc keyring keychain env file " +
		"trace debug info warn error "
	return methods.has(strings.ToLower(value))
}

func isQuantity(value string) bool {
	return quantity().MatchString(value) || dateOrVersion().MatchString(value)
}

func isHost(value string) bool      { return host().MatchString(value) && !isRandom(value) }
func isURL(value string) bool       { return strings.Contains(value, "://") && address().MatchString(value) }
func isKeystroke(value string) bool { return keystroke().MatchString(value) }

// isLogin reports user:password.
func isLogin(value string) bool {
	_, password, _ := strings.Cut(value, ":")
	return login().MatchString(strings.TrimSpace(value)) && !isQuantity(password) && !isReference(value)
}

func isPath(value string) bool {
	const extensions wordList = " .json .pem .key .crt .cer .pub .p8 .p12 .pfx .jks .keystore .txt .env .yaml .yml " +
		".toml .ini .conf .cfg .gpg .asc .age .enc .sock .tfstate .keytab .db .sh "
	if extensions.has(path.Ext(value)) && !strings.ContainsAny(value, " =") {
		return true
	}
	if strings.Contains(value, "/nix/store/") || hasAnyPrefix(value, "~/", "./", "../") ||
		strings.HasPrefix(value[1:], `:\`) {
		return true
	}
	// One base64 key in 64 starts with a slash too.
	first, _, _ := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	const roots wordList = " Users Library Applications Volumes System "
	isFolder := len(first) > 2 && strings.Trim(first, lower+"._-") == "" || roots.has(first)
	return value[0] == '/' && (isFolder || !isOpaque(value))
}

// isReference reports a value that says where a secret is kept.
func isReference(value string) bool {
	isVariable := value[0] == '$' && len(value) > 1 && strings.Trim(value[1:], upper+"_") == ""
	isTemplate := strings.HasPrefix(value, "{") && promiseOf(strings.ToUpper(strings.Trim(value, "{}"))) != saysNothing
	return isVariable || isTemplate ||
		hasAnyPrefix(value, "${", "$(", "{{", "%(", "arn:", "alias/", "projects/", "@Microsoft.KeyVault(")
}

// isPublicKey reports a public key or a certificate, or a key that a service says to publish.
func isPublicKey(value string) bool {
	if hasAnyPrefix(value, "ssh-rsa ", "ssh-ed25519 ", "ecdsa-sha2-", "sk-ssh-", "SHA256:", "sha256:",
		"sha256-", "sha384-", "sha512-", "pk_live_", "pk_test_", "pk.eyJ", "pk-lf-", "phc_", "sb_publishable_",
		"-----BEGIN PUBLIC KEY", "-----BEGIN RSA PUBLIC KEY", "-----BEGIN CERTIFICATE", "-----BEGIN PGP PUBLIC") {
		return true
	}
	if strings.HasPrefix(value, "age1") {
		return ageRecipient().MatchString(value)
	}
	if !strings.HasPrefix(value, "M") { // As DER starts, in base64.
		return false
	}
	der := decodeBase64(value)
	_, notKey := x509.ParsePKIXPublicKey(der)
	_, notCertificate := x509.ParseCertificate(der)
	return notKey == nil || notCertificate == nil
}

const (
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	digits = "0123456789"
)

// isOpaque reports a value that is no word and no setting: a short key, or a password that
// follows the usual rules.
func isOpaque(value string) bool {
	if strings.ContainsAny(value, " \n") {
		return false
	}
	hasDigit := strings.ContainsAny(value, digits)
	isPassword := hasDigit && strings.ContainsAny(value, "!#$%&*?^") ||
		hasDigit && isMixedCase(value) && isNoisy(value)
	return len(value) >= 8 && isPassword || len(value) >= 16 && isNoisy(value) || uuid().MatchString(value) ||
		isRandom(value)
}

// isStrongPassword reports a word with both cases, a digit and a sign, which few settings are.
func isStrongPassword(value string) bool {
	return len(value) >= 8 && isMixedCase(value) && strings.ContainsAny(value, digits) &&
		strings.ContainsAny(value, "!#$&*") && !strings.ContainsAny(value, " \n/\\=:;,{[(")
}

// isRandom reports a value that must be a key, whatever its name. One that is broken into short pieces,
// such as a pod's name, is none.
func isRandom(value string) bool {
	if len(value) < 20 || strings.Trim(value, upper+lower+digits+"+/=_-.:~|") != "" {
		return false
	}
	pieces := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("+/=_-.:~|", r) })
	return len(value) >= 28 && isMixedCase(value) && noise(value) >= 0.4 ||
		slices.ContainsFunc(pieces, func(piece string) bool { return len(piece) >= 20 && isNoisy(piece) })
}

func isNoisy(text string) bool {
	isHex := len(text) >= 16 && strings.Trim(text, digits+"abcdefABCDEF") == "" && strings.Trim(text, digits) != ""
	return isHex || noise(text) >= 0.3
}

// noise is the share of characters that words rarely have: a change between letters and digits, a
// capital after a small letter, or a third consonant in a row. Words score about 0.15, and keys 0.6.
func noise(text string) float64 {
	odd, consonants := 0, 0
	for i := range len(text) {
		c, previous := text[i], text[max(i-1, 0)]
		consonants++
		if !isLetter(c) || strings.IndexByte("aeiouyAEIOUY", c) >= 0 {
			consonants = 0
		}
		if consonants >= 3 || isLower(previous) && isUpper(c) ||
			isDigit(previous) && isLetter(c) || isLetter(previous) && isDigit(c) {
			odd++
		}
	}
	return float64(odd) / float64(len(text))
}

func isMixedCase(text string) bool {
	return strings.ContainsAny(text, upper) && strings.ContainsAny(text, lower)
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isUpper(c) || isLower(c) }

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
