package draft

import "testing"

func TestEachAgentsImageIsKnown(t *testing.T) {
	for text, want := range map[string]bool{
		"see [Image #12]": true, "[Image 1] here": true, "[Image shot 2.png]": true, "[Image\n  #1]": true,
		"[Image of the year]": false,
	} {
		if HasImage(text) != want {
			t.Errorf("%q has an image: %v", text, !want)
		}
	}
}
