package sidecar_test

import (
	"reflect"
	"testing"

	"github.com/berth/berth/sidecar"
)

// A field of a slice, a map or a function would stop a program that uses == on
// one of these from compiling. apidiff does not look behind an alias.
func TestReleasedTypesStayComparable(t *testing.T) {
	for _, value := range []any{
		sidecar.AttachOptions{}, sidecar.AttachResult{}, sidecar.Size{}, sidecar.Prompt{}, sidecar.Turn{}, sidecar.Change{}, sidecar.Error{},
	} {
		if !reflect.TypeOf(value).Comparable() {
			t.Errorf("%T is not comparable", value)
		}
	}
}
