package failure

import (
	"regexp"
	"strings"
	"time"
)

// resets returns the time that a message names for the end of a limit, or zero.
func resets(message string, now time.Time) time.Time {
	named := regexp.MustCompile(`(?i)(?:resets?|try again|retry) +(?:at |in |after |on )?(.+)`)
	for rest := message; ; {
		match := named.FindStringSubmatch(rest)
		if match == nil {
			return time.Time{}
		}
		rest = match[1]
		if wait := waitIn(rest); wait > 0 {
			return now.Add(wait)
		}
		if moment := momentIn(rest, now); !moment.IsZero() {
			return moment
		}
	}
}

// waitIn reads the span that a text opens with, such as "3h0m0s" or "2 days 4 hours".
func waitIn(text string) (wait time.Duration) {
	part := regexp.MustCompile(`^(?:,? |,? and )?(\d+(?:\.\d+)?) ?(ms|[dhms])[a-z]*`)
	for match := part.FindStringSubmatch(text); match != nil; match = part.FindStringSubmatch(text) {
		span, _ := time.ParseDuration(match[1] + strings.Replace(match[2], "d", "h", 1))
		if match[2] == "d" {
			span *= 24
		}
		wait, text = wait+span, text[len(match[0]):]
	}
	return wait
}

// momentIn reads the time that a text opens with, such as "7:43pm (Asia/Tokyo)" or
// "Jan 2nd, 2027 10:37 AM". What it leaves out of the date is the next that fits.
func momentIn(text string, now time.Time) time.Time {
	match := regexp.MustCompile(`^(?:([A-Z][a-z]{2} \d+)[a-z]*,? (?:(\d{4}),? )?(?:at )?)?(\d+)(:\d\d)? ?([AaPp][Mm])(?: \(([\w/+-]+)\))?`).
		FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	day, year, hour, minutes, half, zoneName := match[1], match[2], match[3], match[4], strings.ToUpper(match[5]), match[6]
	if zone, err := time.LoadLocation(zoneName); zoneName != "" && err == nil {
		now = now.In(zone)
	}
	years, days := 1, 0
	if day == "" {
		day, years, days = now.Format("Jan 2"), 0, 1
	}
	if year == "" {
		year = now.Format("2006")
	}
	if minutes == "" {
		minutes = ":00"
	}
	moment, err := time.ParseInLocation("Jan 2 2006 3:04PM", day+" "+year+" "+hour+minutes+half, now.Location())
	if err == nil && moment.Before(now.Add(-time.Minute)) {
		return moment.AddDate(years, 0, days)
	}
	return moment
}
