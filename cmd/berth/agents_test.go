package main

import (
	"flag"
	"os"
	"regexp"
	"testing"

	"github.com/berth/berth/sidecar"
)

var writeTable = flag.Bool("write-table", false, "write the README's table of agents")

func TestTheReadmeHasTheTableOfAgents(t *testing.T) {
	text := manualPages(t)[readme]
	table := regexp.MustCompile(`(?m)^\| Agent \|.*\n(\|.*\n)+`)
	want := sidecar.AgentTable(sidecar.KnownAgents())
	if *writeTable {
		text = table.ReplaceAllLiteralString(text, want)
		if err := os.WriteFile(readme, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if table.FindString(text) != want {
		t.Errorf("run \"go test ./cmd/berth -run TableOfAgents -write-table\" to put this in the README:\n%s", want)
	}
}
