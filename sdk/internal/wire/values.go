package wire

import (
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"
)

type enum interface {
	~int32
	protoreflect.Enum
}

// Enum spells one of the sdk's words as a protobuf value: "api_error" is
// STATE_API_ERROR. A word that the enum lacks is its zero value.
func Enum[E enum, W ~string](word W) E {
	var zero E
	d := zero.Descriptor()
	value := d.Values().ByName(protoreflect.Name(strings.ToUpper(string(d.Name()) + "_" + string(word))))
	if value == nil {
		return zero
	}
	return E(value.Number())
}

// Word is the inverse of [Enum]. A newer peer's value reads as the zero value's word.
func Word[W ~string, E enum](e E) W {
	d := e.Descriptor()
	value := d.Values().ByNumber(e.Number())
	if value == nil {
		value = d.Values().ByNumber(0)
	}
	return W(strings.ToLower(string(value.Name())[len(d.Name())+1:]))
}

// Timestamp leaves the zero time unset.
func Timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

// Time is the inverse of [Timestamp].
func Time(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime().Local()
}

// Each converts every element. An empty list is nil.
func Each[A, B any](list []A, convert func(A) B) []B {
	if len(list) == 0 {
		return nil
	}
	out := make([]B, len(list))
	for i, a := range list {
		out[i] = convert(a)
	}
	return out
}

// Strings changes a list's string type.
func Strings[B, A ~string](list []A) []B {
	return Each(list, func(a A) B { return B(a) })
}

// Entries converts every entry. An empty map is nil.
func Entries[K, L comparable, V, W any](m map[K]V, convert func(K, V) (L, W)) map[L]W {
	if len(m) == 0 {
		return nil
	}
	out := make(map[L]W, len(m))
	for k, v := range m {
		l, w := convert(k, v)
		out[l] = w
	}
	return out
}
