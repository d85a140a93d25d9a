package job

import "fmt"

// Dialogue is the agent's question, and the replies that it has been given.
type Dialogue struct {
	// Asking is set from a question until a reply, or until the agent reports something else.
	Asking   bool   `json:"asking,omitempty"`
	Question string `json:"question,omitempty"`
	Replies  int    `json:"replies,omitempty"`
	// Untold is set until the agent has been pointed at the last reply.
	Untold bool `json:"untold,omitempty"`
}

// Asking reports whether the agent waits for a reply.
func (j Job) Asking() bool { return j.Stage() == Working && j.Dialogue.Asking }

// ReplyFile is the mailbox's file for the last reply.
func (j Job) ReplyFile() string { return fmt.Sprintf("reply-%d.md", j.Dialogue.Replies) }

// Reply answers the open question. summary is for the log.
func (c *Change) Reply(summary string) error {
	if !c.Asking() {
		return fmt.Errorf("job %s is %s, and has no open question: see `mam job logs %[1]s`", c.ID, c.Status)
	}
	c.Dialogue = Dialogue{Replies: c.Dialogue.Replies + 1, Untold: true}
	c.log(Replied, summary, Data{Source: ByHost})
	return nil
}
