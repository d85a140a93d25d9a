package record_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"mam.local/mam/sdk/record"
)

func TestBothDirectionsYieldEveryLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lines")
	rapid.Check(t, func(t *rapid.T) {
		var want, forward, backward []string
		for i, n := range rapid.SliceOfN(rapid.IntRange(1, 9000), 0, 8).Draw(t, "lengths") {
			want = append(want, strings.Repeat(string(rune('a'+i)), n))
		}
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\n\n"}).Draw(t, "end")
		text := strings.Join(want, end) + rapid.SampledFrom([]string{"", end}).Draw(t, "last")
		err := errors.Join(
			os.WriteFile(path, []byte(text), 0o600),
			record.Forward(path, func(l []byte) bool { forward = append(forward, string(l)); return true }),
			record.Backward(path, record.MaxSize, func(l []byte) bool {
				backward = append(backward, string(l))
				return true
			}),
		)
		slices.Reverse(backward)
		if err != nil || !slices.Equal(forward, want) || !slices.Equal(backward, want) {
			t.Fatalf("%d lines forward and %d backward, want %d: %v", len(forward), len(backward), len(want), err)
		}
	})
}

func TestBackwardYieldsNoLineThatItsLimitCuts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lines")
	if err := os.WriteFile(path, []byte("first\nsecond\nthird\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var got []string
	err := record.Backward(path, 10, func(l []byte) bool { got = append(got, string(l)); return true })
	if !errors.Is(err, record.ErrTooLong) || !slices.Equal(got, []string{"third"}) {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestAPipeIsNeitherAHangNorAbsent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := record.Read[int](path); err == nil || record.Absent(err) {
		t.Errorf("a pipe: %v", err)
	}
	if _, err := record.Read[int](path + "/below"); !record.Absent(err) {
		t.Errorf("below a pipe: %v", err)
	}
}
