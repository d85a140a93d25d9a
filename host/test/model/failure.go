package model

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// Failure is an HTTP error to answer with.
type Failure struct {
	Status  int
	Headers map[string]string
	Body    string
}

// UsageLimit says that the account's five-hour limit lifts at reset.
func UsageLimit(format Format, reset time.Time) Failure {
	epoch := strconv.FormatInt(reset.Unix(), 10)
	f := failure(format, http.StatusTooManyRequests, "rate_limit_error", "Rate limit reached")
	switch format {
	case Messages:
		f.Headers = map[string]string{
			"anthropic-ratelimit-unified-status":               "rejected",
			"anthropic-ratelimit-unified-reset":                epoch,
			"anthropic-ratelimit-unified-representative-claim": "five_hour",
			"x-should-retry":                                   "false",
		}
	case Responses:
		f.Headers = map[string]string{
			"x-codex-primary-used-percent":   "100",
			"x-codex-primary-window-minutes": "300",
			"x-codex-primary-reset-at":       epoch,
		}
		f.Body = `{"error":{"type":"usage_limit_reached","message":"The usage limit has been reached",` +
			`"plan_type":"plus","resets_at":` + epoch + `}}`
	case Chat:
		f.Headers = map[string]string{"retry-after": fmt.Sprintf("%.0f", max(1, time.Until(reset).Seconds()))}
	}
	return f
}

// Overloaded is a 529, which agents retry for a while.
func Overloaded(format Format) Failure { return failure(format, 529, "overloaded_error", "Overloaded") }

// Unauthorized is the 401 of an expired login.
func Unauthorized(format Format) Failure {
	f := failure(format, http.StatusUnauthorized, "authentication_error", "OAuth token has expired.")
	f.Headers = map[string]string{"x-should-retry": "false"}
	return f
}

func failure(format Format, status int, kind, message string) Failure {
	body := object{"error": object{"type": kind, "message": message}}
	if format == Messages {
		body["type"] = "error"
	}
	return Failure{Status: status, Body: body.String()}
}

func (f Failure) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	for name, value := range f.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(f.Status)
	_, _ = io.WriteString(w, f.Body) // An agent that has hung up needs no answer.
}
