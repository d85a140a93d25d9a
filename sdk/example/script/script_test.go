package script_test

import (
	"slices"
	"testing"

	"mam.local/mam/sdk/example/script"
)

func TestCommandsAreLearntFromAboveTheTaskOnly(t *testing.T) {
	const report = `'/o p/mam' report '/it'\''s 한글'`
	const task = "@say  hi \r\n@someone look\n    other report box started\n## Task\n\n@quit"
	brief, err := script.ParseBrief("Don't wait.\n\n    " + report + " started\n    " + report +
		` completed --detail "a b" --file '/r s/result.md'` + "\n\n## Task\n\n" + task)
	want := script.Brief{Report: report, Mam: "/o p/mam", Mailbox: "/it's 한글", Result: "/r s/result.md", Task: task}
	if err != nil || brief != want {
		t.Fatalf("got %+v, %v", brief, err)
	}
	if got := brief.Directives(); !slices.Equal(got, []script.Directive{
		{Verb: script.Say, Text: "hi"}, {Verb: script.Quit},
	}) {
		t.Errorf("directives: %+v", got)
	}
	if _, err := script.ParseBrief("Hello.\n## Task\n\n" + task); err == nil {
		t.Error("a brief without commands was accepted")
	}
}
