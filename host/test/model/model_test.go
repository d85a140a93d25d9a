package model

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

const pointer = "Job 0a1b2c3d from mam: read the file .mam/jobs/0a1b2c3d/brief.md and do what it says"

func brief(task string) string {
	return "    '/a b/mam' report /box started\n" +
		"    '/a b/mam' report /box completed --detail \"x\" --file /box/result.md\n\n## Task\n\n" + task
}

// turn plays the agent for one prompt: it answers each step with what tool returns.
func turn(c *conversation, prompt string, tool func(step) string) (steps []step) {
	c.addPrompt(prompt)
	for {
		s := c.next()
		steps = append(steps, s)
		if s.read+s.write+s.run == "" {
			c.add(answered, s.text)
			return steps
		}
		c.add(called, "")
		c.addResult(content{{Text: tool(s)}})
	}
}

func TestAJobIsFollowedAcrossTurns(t *testing.T) {
	var c conversation
	tool := func(s step) (output string) {
		if s.read == "" {
			return `{"output":"today\n"}`
		}
		for i, line := range strings.Split(brief("@sleep 2s\n@sh date\n@quit\n@say bye"), "\n") {
			output += fmt.Sprintf("%d\t%s\n", i+1, line)
		}
		return output
	}
	got := slices.Concat(turn(&c, pointer, tool), turn(&c, "hello", tool), turn(&c, pointer, tool))
	want := []step{
		{read: ".mam/jobs/0a1b2c3d/brief.md"},
		{run: "'/a b/mam' report /box started"},
		{run: "date", delay: 2 * time.Second},
		{text: stopped},
		{text: Answer},
		{write: "/box/result.md", text: "Scripted result from the loopback model.\ntoday\nbye\n"},
		{run: "'/a b/mam' report /box completed --detail 'followed the script' --file /box/result.md"},
		{text: Done},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestABriefThatCannotBeReadIsNotGuessed(t *testing.T) {
	steps := turn(&conversation{}, pointer, func(step) string { return "no such file" })
	if len(steps) != 3 || !strings.HasPrefix(steps[2].text, "I cannot follow") {
		t.Errorf("got %+v", steps)
	}
}

func TestEachFormatFailsOnCueAndThenCallsTheAgentsTool(t *testing.T) {
	user := fmt.Sprintf(`[{"role":"user","content":"<context>"},{"role":"user","content":[{"type":"text","text":%q}]}]`,
		pointer)
	for format, c := range map[Format]struct{ body, tool string }{
		Messages:  {`{"stream":true,"tools":[{"name":"Read"}],"messages":` + user + `}`, "Read"},
		Responses: {`{"tools":[{"tools":[{"name":"exec_command"}]}],"input":` + user + `}`, "exec_command"},
		Chat:      {`{"stream":true,"tools":[{"function":{"name":"terminal"}}],"messages":` + user + `}`, "terminal"},
	} {
		server := Start(t)
		post := func(body string, status int, want string) {
			resp, err := http.Post(server.URL+"/v1/"+string(format), "application/json", strings.NewReader(body))
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			if got, _ := io.ReadAll(resp.Body); resp.StatusCode != status || !strings.Contains(string(got), want) {
				t.Errorf("%s: got %d %s, want %d with %s", format, resp.StatusCode, got, status, want)
			}
		}
		server.Fail(1, Overloaded("another"))
		post(c.body, http.StatusOK, c.tool)
		server.Fail(1, UsageLimit(format, time.Now().Add(time.Hour)))
		post(`{}`, http.StatusOK, "Scripted title")
		post(c.body, http.StatusTooManyRequests, "limit")
		post(c.body, http.StatusOK, `"name":"`+c.tool+`"`)
		if got := server.Prompts(); !slices.Equal(got, []string{pointer}) {
			t.Errorf("%s: prompts %q", format, got)
		}
	}
}
