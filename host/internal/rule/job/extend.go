package job

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ExtendRequest begins the detail of a progress event that asks for more seconds.
const ExtendRequest = "extend_request:"

// Extension is the time that a job has been given beyond its budget.
type Extension struct {
	// Total includes what people gave. Count and Granted are what the agent asked for and got.
	Total   time.Duration `json:"total,omitempty"`
	Count   int           `json:"count,omitempty"`
	Granted time.Duration `json:"granted,omitempty"`
	// Earned is set when the agent has reported something else since its last extension.
	Earned bool `json:"earned,omitempty"`
	// Answer is the decision on the request in the mailbox's event number Answered.
	Answered int    `json:"answered,omitempty"`
	Answer   string `json:"answer,omitempty"`
}

// AsksForTime reports whether an event is a request for an extension, and returns what follows the prefix.
func (e Event) AsksForTime() (string, bool) {
	rest, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(e.Detail)), ExtendRequest)
	return rest, ok && e.Kind == Progress
}

func (c *Change) considerExtension(request string) {
	x := &c.Extension
	granted, err := c.grant(request)
	x.Answered, x.Answer = c.Heard, fmt.Sprintf("extend_refused: %v", err)
	if err == nil {
		x.Count, x.Granted, x.Earned = x.Count+1, x.Granted+granted, false
		c.prolong(granted)
		x.Answer = fmt.Sprintf("extend_granted:%.0f", granted.Seconds())
	}
	c.Note(x.Answer)
}

func (c *Change) grant(request string) (time.Duration, error) {
	word, _, _ := strings.Cut(strings.TrimSpace(request), " ")
	seconds, err := strconv.ParseUint(strings.TrimSuffix(word, "s"), 10, 31)
	switch x := c.Extension; {
	case err != nil || seconds == 0:
		return 0, fmt.Errorf("ask with a whole number of seconds, as in %s600", ExtendRequest)
	case x.Count >= c.Terms.ExtendMax:
		return 0, fmt.Errorf("the limit of extensions, %d, is reached", c.Terms.ExtendMax)
	case x.Granted >= c.Terms.ExtendCap:
		return 0, fmt.Errorf("the cap of %s on extensions is reached", c.Terms.ExtendCap)
	case x.Count > 0 && !x.Earned:
		return 0, errors.New("no progress was reported since the last extension")
	default:
		return min(time.Duration(seconds)*time.Second, c.Terms.ExtendCap-x.Granted), nil
	}
}

// Extend gives a job more time on a person's word, which no limit binds.
func (c *Change) Extend(by time.Duration) error {
	if stage := c.Stage(); stage != Queued && stage != Working {
		return fmt.Errorf("the budget of job %s has stopped, so there is nothing to extend", c.ID)
	}
	c.prolong(by)
	if c.Route.Traits().Relayed {
		c.Remote.Extended += by.Round(time.Millisecond)
	}
	c.Note(fmt.Sprintf("extended by %s on request", by))
	return nil
}

func (c *Change) prolong(by time.Duration) {
	c.Extension.Total += by
	shift(by, &c.Clocks.Deadline)
}

// Allowance is the budget with its extensions.
func (j Job) Allowance() time.Duration { return j.Terms.Budget + j.Extension.Total }
