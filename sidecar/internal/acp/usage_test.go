package acp

import (
	"encoding/json"
	"slices"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
)

func TestEachStyleOfUsageBillsEachTokenOnce(t *testing.T) {
	for style, want := range map[UsageStyle][]int64{
		UsageOfTurn: {10, 30, 5}, UsageSinceStart: {10, 20, 5},
		UsageOfLastRequest: {0, 0, 0}, UsageInMessages: {4, 4, 4},
	} {
		m, got := meter{style: style}, []int64{}
		for _, reported := range []int64{10, 30, 5} {
			for range 2 {
				m.noteMessage(sdk.Meta{"usage": json.RawMessage(`{"inputTokens":0,"outputTokens":2,"totalTokens":2}`)})
			}
			got = append(got, orZero(m.bill(&sdk.Usage{OutputTokens: reported, TotalTokens: reported})).Output)
		}
		if !slices.Equal(got, want) {
			t.Errorf("style %d bills %v, not %v", style, got, want)
		}
	}
}

func TestTheCostOfEarlierLaunchesIsNotBilledAgain(t *testing.T) {
	var resumed meter
	turn := func(total float64, currency string) float64 {
		resumed.note(sdk.SessionUsageUpdate{Cost: &sdk.Cost{Amount: total, Currency: currency}}, true)
		return orZero(resumed.bill(nil)).Dollars
	}
	if got := []float64{turn(7, "USD"), turn(9, "USD"), turn(50, "credits")}; !slices.Equal(got, []float64{0, 2, 0}) {
		t.Errorf("the turns cost %v", got)
	}
}
