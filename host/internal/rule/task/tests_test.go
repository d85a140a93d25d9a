package task_test

import (
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/task"
)

func TestTestsAreKnownByTheirPaths(t *testing.T) {
	for paths, want := range map[string]bool{
		"a_test.go tests/a.py pkg/test_a.py src/a.spec.ts a/__tests__/b.js src/ATest.java spec/a_spec.rb": true,
		"a/testdata/in.json __snapshots__/a.snap Tests/A.swift conftest.py":                               true,
		"latest.go contest/a.go attest.py tests/README.md spec/openapi.yaml src/Latest.java":              false,
	} {
		for path := range strings.FieldsSeq(paths) {
			if task.IsTest(path) != want {
				t.Errorf("want %t for %s", want, path)
			}
		}
	}
}

func TestOnlyLosingOrSilencingATestAltersIt(t *testing.T) {
	for _, c := range []struct {
		path, removed, added string
		want                 bool
	}{
		{"a_test.go", "\twant := 4", "\twant := 5", true},
		{"a_test.go", "", "\tt.Skip()", true},
		{"a.test.js", "", "it.only('a', f)", true},
		{"a_test.go", "// an old comment", "func TestMore(t *testing.T) {", false},
		{"test_a.py", "from a import b", "from a import b, c", false},
		{"src/a.rs", "    assert_eq!(f(), 4);", "", true},
		{"src/a.rs", "    let x = 4;", "    let x = 5;", false},
	} {
		if task.AltersTests(c.path, []string{c.removed}, []string{c.added}) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
