// Package model is a scripted language model on loopback, against which the
// end-to-end tests run real agents. It speaks Anthropic Messages, OpenAI Responses,
// chat completions and Gemini's API.
//
// Like a real model it knows only what each request holds. On mam's pointer line
// it reads the brief with a tool, learns the report commands from it, reports
// started, follows the task's @sh, @say, @sleep, @progress, @fail and @quit
// directives (see the example agent), writes the result and reports completed.
// `@tool NAME JSON` calls one of mam's MCP tools, where $JOB is the last job id in the result so far.
// `@call NAME JSON` calls one of the agent's own, and `@write PATH` writes a line with its file tool.
// A reminder goes on where the job stopped. Any other prompt gets [Answer].
package model

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Answer is the reply to a prompt that is no job, and Done the last message of a job.
const (
	Answer = "Scripted answer."
	Done   = "Scripted job done."
)

// Format is a wire format, named by the last element of its URL.
type Format string

// The formats.
const (
	Messages  Format = "messages"
	Responses Format = "responses"
	Chat      Format = "completions"
	Gemini    Format = "generateContent"
)

// request is a request in one of the formats.
type request interface {
	conversation() conversation
	answer(w http.ResponseWriter, r reply)
}

// Server is a running model.
type Server struct {
	// URL has no path. OpenAI's clients want URL + "/v1".
	URL    string
	server *httptest.Server

	mu       sync.Mutex
	failure  Failure
	failures int
	prompts  []string
}

// Start starts a model that stops with the test. If t is nil, call [Server.Close].
func Start(t testing.TB) *Server {
	s := &Server{}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.server.URL
	if t != nil {
		t.Cleanup(s.Close)
	}
	return s
}

// Close stops the model, even in the middle of a sleep.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// Fail answers the next n requests in the failure's format with it, in place of any
// earlier one. Fail(0, Failure{}) ends an outage.
func (s *Server) Fail(n int, failure Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures, s.failure = n, failure
}

// Prompts returns the user's messages in the latest request of a turn, oldest
// first. An agent sends its whole conversation each time, so this shows what was
// typed, how often, and what a resumed conversation remembers.
func (s *Server) Prompts() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.prompts)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var req request
	name := path.Base(r.URL.Path)
	_, method, _ := strings.Cut(name, ":")
	switch {
	case method == "countTokens":
		writeJSON(w, object{"totalTokens": inputTokens})
		return
	case method != "":
		name, req = string(Gemini), &geminiRequest{stream: method == "streamGenerateContent"}
	case name == "models":
		writeJSON(w, object{"data": []object{}, "models": []object{}})
		return
	case name == "count_tokens":
		writeJSON(w, object{"input_tokens": inputTokens})
		return
	case Format(name) == Messages:
		req = &messagesRequest{}
	case Format(name) == Responses:
		req = &responsesRequest{}
	case Format(name) == Chat:
		req = &chatRequest{}
	default:
		http.NotFound(w, r)
		return
	}
	// The server notices a client that hangs up only once the body has been read to its end.
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, req)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	conv := req.conversation()
	if failure, failing := s.receive(Format(name), conv); failing {
		failure.write(w)
		return
	}
	if conv.side() {
		req.answer(w, reply{text: "Scripted title"})
		return
	}
	next := conv.next()
	select {
	case <-time.After(next.delay):
		req.answer(w, next.using(conv))
	case <-r.Context().Done():
	}
}

func (s *Server) receive(format Format, conv conversation) (Failure, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !conv.side() {
		s.prompts = nil
		for _, e := range conv.events {
			if e.kind == prompted {
				s.prompts = append(s.prompts, e.text)
			}
		}
	}
	failing := s.failures > 0 && s.failure.Format == format && (s.failure.Sides || !conv.side())
	if failing {
		s.failures--
	}
	return s.failure, failing
}
