// Package ghtest stands in for GitHub, on loopback, for the real gh and git. It is their proxy for every host, and
// serves only its own.
package ghtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Host is the one that gh speaks to without TLS. Token is the password that the server takes.
const (
	Host  = "github.localhost"
	Token = "scratch-token"
)

// Request is a pull request.
type Request struct {
	Number      int    `json:"number"`
	URL         string `json:"html_url"`
	State       string `json:"state"`
	Title       string `json:"title"`
	Body        string `json:"body"`
	MergedAt    string `json:"merged_at,omitempty"`
	MergeCommit string `json:"merge_commit_sha,omitempty"`
	Head, Base  string `json:"-"`
}

// Server has the bare repositories below a folder, as OWNER/NAME.git, and their pull requests.
type Server struct {
	// Environ sends all that gh and git ask of any host here.
	Environ []string

	t   testing.TB
	git http.Handler

	mu       sync.Mutex
	requests []Request
}

// Start starts one that ends with the test.
func Start(t testing.TB, root string) *Server {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, git: &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=tester", "GIT_CONFIG_NOSYSTEM=1",
	}}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.Environ = []string{"GH_HOST=" + Host, "GH_TELEMETRY=0", "DO_NOT_TRACK=1"}
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		s.Environ = append(s.Environ, name+"="+server.URL)
	}
	return s
}

// Requests returns them, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Change changes one, as a person would.
func (s *Server) Change(number int, change func(*Request)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.requests[number-1])
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	switch {
	case r.Host == Host && password == Token:
		s.git.ServeHTTP(w, r)
	case r.Host == Host:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		w.WriteHeader(http.StatusUnauthorized)
	case r.Host != "api."+Host:
		s.t.Errorf("%s %s was asked of another host", r.Method, r.URL)
		w.WriteHeader(http.StatusForbidden)
	case !strings.HasSuffix(r.Header.Get("Authorization"), " "+Token):
		answer(w, http.StatusUnauthorized, map[string]string{"message": "Bad credentials"})
	default:
		api := http.NewServeMux()
		api.HandleFunc("POST /graphql", repository)
		api.HandleFunc("GET /repos/{owner}/{name}/pulls", s.list)
		api.HandleFunc("POST /repos/{owner}/{name}/pulls", s.write)
		api.HandleFunc("PATCH /repos/{owner}/{name}/pulls/{number}", s.write)
		s.mu.Lock()
		defer s.mu.Unlock()
		api.ServeHTTP(w, r)
	}
}

func answer[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // gh says what it has missed
}

func repository(w http.ResponseWriter, r *http.Request) {
	var query struct{ Variables struct{ Owner, Name string } }
	_ = json.NewDecoder(r.Body).Decode(&query) // the address is then wrong
	address := fmt.Sprintf("http://%s/%s/%s", Host, query.Variables.Owner, query.Variables.Name)
	answer(w, http.StatusOK, json.RawMessage(fmt.Sprintf(`{"data":{"repository":{"url":%q}}}`, address)))
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	found := []Request{}
	for _, request := range slices.Backward(s.requests) {
		if request.Head == r.FormValue("head") && request.Base == r.FormValue("base") &&
			slices.Contains([]string{"all", request.State}, cmp.Or(r.FormValue("state"), "open")) {
			found = append(found, request)
		}
	}
	answer(w, http.StatusOK, found)
}

func (s *Server) write(w http.ResponseWriter, r *http.Request) {
	var given struct{ Title, Body, Head, Base string }
	err := json.NewDecoder(r.Body).Decode(&given)
	number, _ := strconv.Atoi(r.PathValue("number"))
	twice := slices.ContainsFunc(s.requests, func(other Request) bool {
		return other.State == "open" && other.Head == given.Head
	})
	if err != nil || twice || number == 0 && (given.Title == "" || given.Head == "" || given.Base == "") {
		answer(w, http.StatusUnprocessableEntity, map[string]string{"message": "Validation Failed"})
		return
	}
	if number == 0 {
		number = len(s.requests) + 1
		s.requests = append(s.requests, Request{
			Number: number, State: "open", Head: given.Head, Base: given.Base,
			URL: fmt.Sprintf("http://%s/%s/%s/pull/%d", Host, r.PathValue("owner"), r.PathValue("name"), number),
		})
	}
	request := &s.requests[number-1]
	request.Title, request.Body = cmp.Or(given.Title, request.Title), cmp.Or(given.Body, request.Body)
	answer(w, http.StatusOK, request)
}
