package job

// Hindrance is a reason not to type.
type Hindrance string

// The hindrances.
const (
	Busy        Hindrance = "busy"
	Dialog      Hindrance = "dialog"
	Draft       Hindrance = "draft"
	Login       Hindrance = "login"
	Limit       Hindrance = "limit"
	NotReading  Hindrance = "not_reading"
	Unreadable  Hindrance = "unreadable"
	Unreachable Hindrance = "unreachable"
	NoWorker    Hindrance = "no_worker"
	Lost        Hindrance = "agent_lost"
)

// Explain says what a hindrance means to someone who waits.
func (h Hindrance) Explain() string {
	switch h {
	case Dialog:
		return "the agent is waiting at a dialog"
	case Draft:
		return "the agent's input box holds a draft"
	case Login:
		return "the agent needs a login"
	case Limit:
		return "the agent is at its usage limit"
	case NotReading:
		return "the agent is suspended, or another program has its terminal"
	case Unreadable:
		return "the agent's screen is not recognised"
	case NoWorker:
		return "its worker has not started the command"
	case Lost:
		return "the agent has exited, and the session has not been resumed"
	case Unreachable, "":
		return "the agent's pane cannot be read"
	default:
		return "the agent is busy"
	}
}

func (h Hindrance) needsAnswer() bool { return h == Dialog || h == Login }
