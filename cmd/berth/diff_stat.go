package main

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
)

// formatStat lists files with their lines added and removed, a bar for each, and the totals. With a width of 0,
// no name is shortened.
func formatStat(files []sidecar.FileStat, width int, colour bool) []byte {
	const shortestBar, longestBar = 10, 40
	if len(files) == 0 {
		return nil
	}
	var names []ui.Line
	var counts []string
	var nameWidth, countWidth, most, added, removed int
	for _, file := range files {
		name, count := ui.Plain.Of(file.Path), lineCounts(file.Added, file.Removed)
		if file.From != "" {
			name = ui.Plain.Of(file.From + " => " + file.Path)
		}
		if file.Binary {
			count = "binary"
		}
		names, counts = append(names, name), append(counts, count)
		nameWidth, countWidth = max(nameWidth, name.Width()), max(countWidth, len(count))
		most, added, removed = max(most, file.Added+file.Removed), added+file.Added, removed+file.Removed
	}
	room := cmp.Or(width, 80) - countWidth - len(" "+" | "+" "+" ")
	if width > 0 {
		nameWidth = min(nameWidth, max(room-shortestBar, shortestBar))
	}
	barWidth := min(max(room-nameWidth, shortestBar), longestBar, most)
	bar := func(sign string, lines int, style ui.Style) ui.Line {
		if lines == 0 {
			return nil
		}
		if !colour {
			style = ui.Plain
		}
		return style.Of(strings.Repeat(sign, max(lines*barWidth/most, 1)))
	}
	var out bytes.Buffer
	for i, file := range files {
		const green, red = "32", "31"
		count := ui.Plain.Of(fmt.Sprintf(" | %-*s ", countWidth, counts[i]))
		line := ui.Join(ui.Blanks(1), names[i].Tail(nameWidth), count,
			bar("+", file.Added, green), bar("-", file.Removed, red))
		fmt.Fprintln(&out, strings.TrimRight(ui.Render([]ui.Line{line}), " "))
	}
	noun := "files"
	if len(files) == 1 {
		noun = "file"
	}
	fmt.Fprintf(&out, " %d %s changed, %s\n", len(files), noun, lineCounts(added, removed))
	return out.Bytes()
}

func lineCounts(added, removed int) string {
	return "+" + strconv.Itoa(added) + " -" + strconv.Itoa(removed)
}
