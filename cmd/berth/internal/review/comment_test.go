package review

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestThePromptHasEachPathLineAndCode(t *testing.T) {
	h := newHarness(t, strings.ReplaceAll(cartPatch, "cart.js", "web/cart.js"))
	h.keys("GcSmaller.\ng/price;\ncWhy?\n/return sum\nvkkkkc")
	h.Update(tea.PasteMsg{Content: "One\r\nline\x1b."})
	h.keys("\n")
	const want = `Please address these review comments. Each quotes the code as it was when I wrote it.

1. ../logo.png
Smaller.

2. cart.js:2 (removed line)
>   return price;
Why?

3. cart.js:1-3 (as a diff)
>  function total() {
> -  return price;
> +  const sum = price * count;
> +  return sum;
One
line<U+001B>.`
	if got := promptOf(h.stored(), "web/"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestALongRangeIsQuotedByItsStartAndEnd(t *testing.T) {
	h := newHarness(t, "diff --git a/f b/f\n@@ -5,100 +4,0 @@\n"+strings.Repeat("-x\n", 99)+"-last\n")
	h.keys("jjvGcKeep these.\n")
	want := "1. f:5-104 (removed lines)\n" + strings.Repeat("> -x\n", mostQuoted-1) + "> …\n> -last\nKeep these."
	if got := promptOf(h.stored(), ""); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestACommentFollowsItsLineOrIsQuoted(t *testing.T) {
	h := newHarness(t, cartPatch)
	h.keys("/return sum\ncRound it.\n")
	h.load("diff --git a/cart.js b/cart.js\n@@ -9,0 +10,4 @@\n+  return sum;\n+// Other.\n+  return sum;\n+}\n")
	h.shows("12 + return sum; ┃ Round it.")
	h.load("diff --git a/cart.js b/cart.js\n@@ -2,0 +3 @@\n+  return 0;\n")
	h.shows("cart.js:3 has changed", "> return sum; ┃ Round it.")
	h.load("")
	h.shows("cart.js:3 is not in this diff", "> return sum; ┃ Round it.")
}

func TestADeletedOrCancelledCommentComesBack(t *testing.T) {
	h := newHarness(t, cartPatch)
	h.keys("jjcfirst\nc more\x1b")
	h.hasStored("first")
	h.keys("u")
	h.hasStored("first more")
	h.keys("d")
	h.hasStored()
	h.keys("u")
	h.hasStored("first more")

	h.keys("c")
	h.Update(tea.PasteMsg{Content: strings.Repeat("x", longestComment)})
	h.shows("a comment may have 32 KiB")
	h.keys("\n")
	h.hasStored("first more")
}

func TestTwoReviewsKeepEachOthersWords(t *testing.T) {
	one, two := newHarness(t, cartPatch), newHarness(t, cartPatch)
	two.store = one.store
	one.keys("jjcshared\n")
	two.refreshNotes()
	one.keys("c, one")
	two.keys("jjc, two\n")
	one.keys("\n")
	one.hasStored("shared, two", "shared, one")
}
