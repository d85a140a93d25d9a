package web

import "testing"

func TestAReworkQuotesTheFileLineAndCodeOfEachComment(t *testing.T) {
	const commit = "0123456789abcdef"
	got := reworkWords(" Keep it short.\n", []comment{
		{Commit: commit, Path: "b`.md", Line: 2, Code: "```go", Words: "Two\nlines"},
		{Commit: commit, Path: "a.go", Line: 10, Removed: true, Code: "\treturn", Words: "왜?"},
		{Commit: commit, Path: "a.go", Line: 9, Code: "x", Words: " \n"},
	})
	const want = "Keep it short.\n\n" +
		"On line 10 of `a.go`, which commit 0123456789ab removed:\n```\n\treturn\n```\n왜?\n\n" +
		"On line 2 of `` b`.md ``, as of commit 0123456789ab:\n``````\n```go\n``````\nTwo\nlines"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
