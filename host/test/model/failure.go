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
	// Format is that of the requests that fail, so that an agent of another make is served meanwhile.
	Format  Format
	Status  int
	Headers map[string]string
	Body    string
	// Sides fails side requests too, such as the one that compacts a conversation.
	Sides bool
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
	case Gemini:
		delay := object{
			"@type":      "type.googleapis.com/google.rpc.RetryInfo",
			"retryDelay": fmt.Sprintf("%.0fs", time.Until(reset).Seconds()),
		}
		f.Body = object{"error": object{
			"code": f.Status, "status": "RESOURCE_EXHAUSTED", "message": "You exceeded your current quota.",
			"details": []object{delay},
		}}.String()
	}
	return f
}

// QuotaExhausted is a usage limit that names no wait for the agent to sit out.
func QuotaExhausted(format Format) Failure {
	return failure(format, http.StatusTooManyRequests, "insufficient_quota",
		"Your quota has been exhausted. It will reset at midnight.")
}

// BadRequest is a 400, which no agent retries.
func BadRequest(format Format) Failure {
	return failure(format, http.StatusBadRequest, "invalid_request_error", "The request is malformed.")
}

// Overloaded is a 529, which agents retry for a while.
func Overloaded(format Format) Failure { return failure(format, 529, "overloaded_error", "Overloaded") }

// Unauthorized is the 401 of an expired login.
func Unauthorized(format Format) Failure {
	f := failure(format, http.StatusUnauthorized, "authentication_error", "OAuth token has expired.")
	f.Headers = map[string]string{"x-should-retry": "false"}
	return f
}

// TooLong says that the conversation does not fit the model, not even for a summary.
func TooLong(format Format) Failure {
	f := failure(format, http.StatusBadRequest, "invalid_request_error",
		"prompt is too long: 1200000 tokens > 1000000 maximum")
	exceeded := object{
		"type": "invalid_request_error", "code": "context_length_exceeded",
		"message": "This model's maximum context length is 128000 tokens. Please reduce the length of the messages.",
	}
	switch format {
	case Responses:
		failed := object{"type": "response.failed", "response": object{"id": newID("resp_"), "error": exceeded}}
		f.Status, f.Headers = http.StatusOK, map[string]string{"Content-Type": "text/event-stream"}
		f.Body = "event: response.failed\ndata: " + failed.String() + "\n\n"
	case Chat:
		f.Body = object{"error": exceeded}.String()
	case Messages, Gemini:
	}
	f.Sides = true
	return f
}

func failure(format Format, status int, kind, message string) Failure {
	body := object{"error": object{"type": kind, "message": message}}
	if format == Messages {
		body["type"] = "error"
	}
	return Failure{Format: format, Status: status, Body: body.String()}
}

func (f Failure) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	for name, value := range f.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(f.Status)
	_, _ = io.WriteString(w, f.Body) // An agent that has hung up needs no answer.
}
