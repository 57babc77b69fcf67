package launchspec

import (
	"slices"
	"strconv"
	"strings"
)

// Git takes settings from numbered pairs of variables, and refuses to run if one below the count is missing.
const (
	gitConfigCount = "GIT_CONFIG_COUNT"
	gitConfigKey   = "GIT_CONFIG_KEY_"
	gitConfigValue = "GIT_CONFIG_VALUE_"
)

// judgedAs returns the name that says what a variable holds: for one of git's values, its setting's.
func judgedAs(name string, environ Environ) string {
	if number, ok := strings.CutPrefix(name, gitConfigValue); ok {
		return environ.Get(gitConfigKey + number)
	}
	if strings.HasPrefix(name, gitConfigKey) {
		return "GIT_SETTING_NAME"
	}
	return name
}

// closeGitConfigGaps numbers git's pairs anew, without those that have lost a half.
func closeGitConfigGaps(passed Environ, removed []string) Environ {
	isHalf := func(text string) bool {
		return strings.HasPrefix(text, gitConfigKey) || strings.HasPrefix(text, gitConfigValue)
	}
	count, err := strconv.Atoi(passed.Get(gitConfigCount))
	if err != nil || !slices.ContainsFunc(removed, isHalf) {
		return passed
	}
	values := map[string]string{}
	for _, entry := range passed {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	out, whole := slices.DeleteFunc(slices.Clone(passed), isHalf), 0
	for i := range min(count, len(passed)+len(removed)) {
		key, hasKey := values[gitConfigKey+strconv.Itoa(i)]
		value, hasValue := values[gitConfigValue+strconv.Itoa(i)]
		if hasKey && hasValue {
			number := strconv.Itoa(whole)
			out = append(out, gitConfigKey+number+"="+key, gitConfigValue+number+"="+value)
			whole++
		}
	}
	return out.With(gitConfigCount, strconv.Itoa(whole))
}
