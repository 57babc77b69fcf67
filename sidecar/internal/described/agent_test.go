package described

import "testing"

func BenchmarkShipped(b *testing.B) {
	for b.Loop() {
		Shipped()
	}
}
