package stall

import (
	"time"

	"mam.local/mam/sdk"
)

// longestLoginWait bounds the wait between two tries of a login, which doubles from Settings.RetryAfter.
const longestLoginWait = 5 * time.Minute

// longestTry is how long an agent may seem to be at work before its login is refused again.
const longestTry = 30 * time.Second

// Trying reports whether a try of the login is under way, so that an agent at work does not yet show it to be back.
func (w Watch) Trying() bool { return !w.Tried.IsZero() }

// tryLogin asks for a new turn from an agent whose last one was refused a login. Nothing else can show
// that the login is back: it may be in a keychain, or the refusal may have been the server's mistake.
func tryLogin(w Watch, set Settings, f Facts) (Watch, Verdict) {
	if f.Look.State != sdk.StateNeedsLogin || !f.Look.Ready() || !f.Due {
		return w, Verdict{}
	}
	refused := w.Since
	// The refusal may be older than the job. A job with little time to wait would otherwise never try.
	if w.Logins == 0 && !f.Look.Since.IsZero() {
		refused = f.Look.Since
	}
	const mostDoublings = 16
	if f.Now.Sub(refused) < min(set.RetryAfter<<min(w.Logins, mostDoublings), longestLoginWait) {
		return w, Verdict{}
	}
	v := Verdict{Prompt: TryLogin}
	if w.Logins == 0 {
		v.Note = "trying whether the login is back, now and at least every 5 minutes"
	}
	w.Logins, w.Since, w.Tried = w.Logins+1, f.Now, f.Now
	return w, v
}
