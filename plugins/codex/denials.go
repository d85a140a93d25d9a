package codex

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"mam.local/mam/sdk/record"
)

var (
	// refusalMarks spare a look the decoding of other outputs.
	refusalMarks = []string{"reject", "ead-only file system", "peration not permitted"}
	// refused is how Codex says that it would not run a command or apply a patch.
	refused = regexp.MustCompile(`\A(?:Script error:\n)?(?:(patch rejected: .*)|(approval policy is .*; reject .*)|` +
		"exec_command failed.*?Rejected\\(.*` (rejected: [^\\\\]*))")
	// hindered is what a program says when the sandbox stops it. Codex records nothing more of that.
	hindered = regexp.MustCompile(
		`(?im)^.*(?:read-only file system|operation not permitted)(?: \(os error \d+\)|[:,] .*)?$`)
	exitedOK = regexp.MustCompile(`(?m)^(?:Process exited with code|Exit code:) 0$`)

	scriptedCommand = regexp.MustCompile(`\bcmd"?: *("(?:[^"\\]|\\.)*")`)
	patchedFile     = regexp.MustCompile(`\*\*\* (?:Add|Update|Delete) File: ([^\\\n]+)`)
)

// output is what a tool returned: a text, or several.
type output []string

func (o *output) UnmarshalJSON(data []byte) error {
	var whole string
	if json.Unmarshal(data, &whole) == nil {
		*o = output{whole}
		return nil
	}
	var blocks []struct{ Text string }
	_ = json.Unmarshal(data, &blocks) // An output of another shape holds no words.
	for _, block := range blocks {
		*o = append(*o, block.Text)
	}
	return nil
}

// refusal returns Codex's reason for not making the call, if it did not.
func (o output) refusal() string {
	for _, text := range o {
		if match := refused.FindStringSubmatch(text); match != nil {
			return cmp.Or(match[1], match[2], match[3])
		}
	}
	return ""
}

// symptom returns the line in which a command that failed tells of something forbidden, if there is one.
func (o output) symptom() string {
	for _, text := range o {
		var result struct {
			Exit   *int `json:"exit_code"`
			Output string
		}
		succeeded := exitedOK.MatchString(text)
		if json.Unmarshal([]byte(text), &result) == nil && result.Output != "" {
			text, succeeded = result.Output, result.Exit != nil && *result.Exit == 0
		}
		if line := hindered.FindString(text); line != "" && !succeeded {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// attempt names a call, which may be a script that calls the real tool.
func attempt(tool, input, arguments, folder string) string {
	if match := patchedFile.FindStringSubmatch(input + arguments); match != nil {
		return "apply_patch " + strings.TrimPrefix(match[1], folder+"/")
	}
	if match := scriptedCommand.FindStringSubmatch(input); match != nil {
		tool, arguments = "exec_command", `{"cmd":`+match[1]+`}`
	}
	return record.Attempt(tool, []byte(arguments), folder)
}
