package secret

import (
	"path"
	"slices"
	"strings"
)

// A name is the words of a variable's or an option's name, in upper case and without digits.
type name []string

// A promise is how much a name says that its value is secret.
type promise int

const (
	saysNothing    promise = iota
	mentionsSecret         // AUTH_MODE, SESSION: it may be a setting, or the secret itself.
	namesSecret            // API_TOKEN: a machine chose the value.
	namesPassword          // DB_PASSWORD: a person chose it, so it can look like anything.
)

// A wordList has words with a space between and around them.
type wordList string

func (l wordList) has(word string) bool { return strings.Contains(string(l), " "+word+" ") }

const (
	passwordWords wordList = " PSW PSWD PIN MNEMONIC COMMUNITY SENHA CONTRASENA CLAVE MDP PASSE HASLO PAROL " +
		"PAROLA SIFRE "
	// notPasswords are ordinary words that have the same ending as a word for a password.
	notPasswords wordList = " BYPASS COMPASS ASKPASS MULTIPASS OVERPASS OLDPWD "
	secretWords  wordList = " KEY KEYS AUTH AUTHORIZATION PAT PSK JWT BEARER COOKIE COOKIES CRED CREDS PEPPER " +
		"USERPWD MASTERAUTH "
	// weakWords name a secret in some tools, and a setting in others.
	weakWords wordList = " SESSION SESSIONID SESSID SALT SEED LICENSE LICENCE SIG SIGNATURE HMAC OTP TOTP TOKENS " +
		"PRIVATE PK SK TOK LOGIN ACCESS ENCRYPTION SIGNING OAUTH PASSWORDS HTPASSWD SAS NKEY DSN WEBHOOK UNSEAL " +
		"RECOVERY USERS ACCOUNTS USERPASS "
	// qualifiers can follow the word that a name is about, as in TOKEN_STAGING.
	qualifiers wordList = " PROD PRODUCTION STAGING STAGE DEV DEVELOPMENT TEST QA LOCAL LIVE SANDBOX OLD NEW " +
		"PREVIOUS ADMIN ROOT RO RW V B BASE HEX JSON VALUE DATA CONTENT CONTENTS PEM STRING TEXT ENCODED PHRASE "
	// lookupKeys are the words before a KEY that identifies something, and gives access to nothing.
	lookupKeys wordList = " PROJECT SORT PARTITION CACHE PRIMARY FOREIGN RANGE HASH ROUTING OBJECT S STATE SPACE " +
		"ISSUE BOARD TEAM ORG ORGANIZATION TAG LABEL LOCK QUEUE REDIS STORAGE INDEX GROUP SHARD MESSAGE RECORD " +
		"FLAG FEATURE EXPERIMENT CONFIG FIELD ID IDEMPOTENCY TOPOLOGY TENANT PLAN JOB BUILD PIPELINE STEP REPO " +
		"REPOSITORY ARTIFACT ENV ENVIRONMENT LOG LEVEL TIME PREFIX LEADER META MOD MODIFIER TRIGGER TOGGLE DETACH " +
		"ESCAPE SEARCH COMPLETION BIND HOT SHORTCUT LOCALE LANG TRANSLATION REGISTRY METRIC DEDUP "
	// identifierWords end the name of a value that looks random and is no secret.
	identifierWords wordList = " ID IDS UID UUID GUID SID SHA SHASUM SUM MD HASH DIGEST CHECKSUM COMMIT REV " +
		"REVISION REF VERSION FINGERPRINT FPR THUMBPRINT KEYGRIP ETAG TAG BRANCH NAME HOSTNAME HOST ARN ADDRESS " +
		"ADDR CONTRACT BUCKET SLUG IMAGE MODEL ISSUER AUDIENCE AUD TENANT PROJECT ORG ORGANIZATION ACCOUNT ZONE " +
		"NAMESPACE TRACEPARENT TRACE RELEASE BUILD INTEGRITY CID KID SHEET SPREADSHEET USER USERNAME ALGORITHM " +
		"ALG CIPHER CIPHERS PATTERN REGEX FORMAT PREFIX ROLE REGION SCOPE SCOPES VERIFICATION CLIENTID APPID FP " +
		"PROVIDER SUBSCRIPTION INSTANCE WORKSPACE PROFILE POOL ENVIRONMENT RUN JOB TEMPLATE PRICE PLAN PRODUCT " +
		"TENANCY DEVICES "
	publicWords     wordList = " PUBLIC PUB PUBKEY PUBLICKEY PUBLISHABLE ANON SITEKEY "
	trustStoreWords wordList = " TRUST TRUSTSTORE "
	// connectionWords are in the name of a value that may be user:password@host.
	connectionWords wordList = " DB DATABASE DSN URL URI CONN CONNECT CONNECTION PROXY DATASOURCE MYSQL ORACLE USERID "
	// hookWords are in the name of a URL whose path is its secret.
	hookWords   wordList = " WEBHOOK WEBHOOKS HOOK HOOKS RPC PING HEARTBEAT HEALTHCHECK HEALTHCHECKS TRIGGER "
	headerWords wordList = " HEADER HEADERS EXTRAHEADER "
)

// These also count at the end of a longer word, as in PGPASSWORD.
var (
	passwordEndings = []string{
		"PASSWORD", "PASSWD", "PASSPHRASE", "PASSCODE", "PASS", "PWD", "PW", "PASSWORT", "KENNWORT", "WACHTWOORD",
	}
	secretEndings = []string{
		"TOKEN", "SECRET", "SECRETS", "CREDENTIAL", "CREDENTIALS", "APIKEY", "APPKEY", "AUTHKEY", "ACCESSKEY",
		"SECRETKEY", "PRIVATEKEY", "PRIVKEY", "MASTERKEY", "ACCOUNTKEY", "LICENSEKEY", "WRITEKEY", "ENCRYPTIONKEY",
		"COOKIE",
	}
)

// knownHarmless has globs for variables that shells, terminals and tools set, and that the rules would catch.
var knownHarmless = []string{
	"PWD", "OLDPWD", "*_COLORS", "LSCOLORS", "*ASKPASS*", "STARSHIP_SESSION_KEY", "ATUIN_SESSION", "WT_SESSION",
	"MCFLY_SESSION_ID", "XDG_SESSION_*", "DIRENV_WATCHES", "GPG_KEY", "GPG_KEYS", "GPGKEY", "GOAUTH",
	"HYPRLAND_INSTANCE_SIGNATURE", "KITTY_PUBLIC_KEY", "SESSION_MANAGER", "*TERM_SESSION_ID", "POSH_SESSION_ID",
	"PASSWORD_STORE_*", "user.signingkey",
}

func isKnownHarmless(name string) bool {
	return slices.ContainsFunc(knownHarmless, func(glob string) bool {
		matched, _ := path.Match(glob, name)
		return matched
	})
}

// parseName splits at all but letters, and where camelCase starts a word.
func parseName(text string) (n name) {
	start := 0
	for i := range len(text) + 1 {
		letter := i < len(text) && isLetter(text[i])
		if letter && (i == 0 || !isUpper(text[i]) || !isLower(text[i-1])) {
			continue
		}
		if i > start {
			n = append(n, strings.ToUpper(text[start:i]))
		}
		start = i
		if !letter {
			start++
		}
	}
	return n
}

func (n name) has(list wordList) bool { return slices.ContainsFunc(n, list.has) }

// subject returns the word that the name is about, and the one before it.
func (n name) subject() (before, word string) {
	for len(n) > 1 && qualifiers.has(n[len(n)-1]) {
		n = n[:len(n)-1]
	}
	n = slices.Concat(name{"", ""}, n)
	return n[len(n)-2], n[len(n)-1]
}

func (n name) promise() promise {
	before, word := n.subject()
	switch {
	case n.isLookupKey(), word == "KEYS" && before != "API", before == "PULL", before == "EXISTING":
		return mentionsSecret
	case promiseOf(word) != saysNothing && n[len(n)-1] == "PHRASE", n.isMadeUpKey():
		return namesPassword
	case promiseOf(word) >= namesSecret:
		return promiseOf(word)
	case slices.ContainsFunc(n, func(word string) bool { return promiseOf(word) != saysNothing }):
		return mentionsSecret
	}
	return saysNothing
}

func promiseOf(word string) promise {
	ends := func(ending string) bool { return strings.HasSuffix(word, ending) }
	switch {
	case notPasswords.has(word):
	case passwordWords.has(word), slices.ContainsFunc(passwordEndings, ends):
		return namesPassword
	case secretWords.has(word), slices.ContainsFunc(secretEndings, ends):
		return namesSecret
	case weakWords.has(word), ends("KEY"):
		return mentionsSecret
	}
	return saysNothing
}

// isMadeUpKey reports a name such as JWT_SECRET or API_KEY. For a server of their own, people
// make such a value up as they do a password.
func (n name) isMadeUpKey() bool {
	before, word := n.subject()
	const keys wordList = " SECRETKEY APIKEY "
	return strings.HasSuffix(word, "SECRET") || keys.has(word) || keys.has(before+word)
}

func (n name) isLookupKey() bool {
	before, word := n.subject()
	return word == "KEY" && lookupKeys.has(before)
}

// isTokenizers reports a word of a language model's, such as PAD_TOKEN.
func (n name) isTokenizers() bool {
	before, word := n.subject()
	return word == "TOKEN" && wordList(" PAD EOS BOS UNK SEP CLS MASK STOP ").has(before)
}

// isBareKey reports a KEY that might be one of the keyboard, or a short label.
func (n name) isBareKey() bool {
	before, word := n.subject()
	return word == "KEY" && before != "API" && promiseOf(before) == saysNothing
}

// isIdentifier reports a name such as CLIENT_ID. Whoever knows the id of a session, or the
// hash of a password, can use it.
func (n name) isIdentifier() bool {
	before, word := n.subject()
	const usable wordList = " SECRET SESSION PASSWORD API "
	isID := identifierWords.has(word) || strings.HasSuffix(word, "ID") && promiseOf(word) == saysNothing
	const anywhere wordList = " COMMIT SHA REVISION IDEMPOTENCY "
	isID = isID || n.has(anywhere)
	return isID && (word != "ID" && word != "HASH" || !usable.has(before))
}

// isPublic reports a key that is meant to be handed out, such as one that ships in a web page.
func (n name) isPublic() bool {
	const private wordList = " SECRET PRIVATE PASSWORD PASS ADMIN ROLE SUB "
	before, word := n.subject()
	if n.has(private) {
		return false
	}
	isKey := word == "KEY" || word == "KEYS" || publicWords.has(word)
	return isKey && (n.has(publicWords) || before == "SITE") || slices.Index(n, "PUBLIC") == 0 ||
		slices.Index(n, "PUBLIC") == 1 && wordList(" NEXT EXPO NUXT ").has(n[0])
}
