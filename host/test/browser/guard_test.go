package browser

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/task"
)

// request is one that no page of mam's need have sent. Without a URL it goes to the board.
type request struct{ method, url, host, origin, body string }

func (s *site) send(r request) (status int, header http.Header, body string) {
	s.T.Helper()
	req, err := http.NewRequestWithContext(s.T.Context(), r.method, cmp.Or(r.url, s.url), strings.NewReader(r.body))
	s.Must(err)
	req.Host = r.host
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if r.origin != "" {
		req.Header.Set("Origin", r.origin)
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	s.Must(err)
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(read)
}

func (s *site) address() *url.URL {
	at, err := url.Parse(s.url)
	s.Must(err)
	return at
}

func TestOnlyItsOwnPagesWithTheTokenGetAnswers(t *testing.T) {
	s := newSite(t, "")
	s.add("A secret title", "")
	at := s.address()
	own, steer := "http://"+at.Host, s.url+"tasks/t1/steer"
	refused := map[string]request{
		"a longer token":          {url: strings.TrimSuffix(s.url, "/") + "x/"},
		"a shorter token":         {url: s.url[:len(s.url)-2] + "/"},
		"a rebound name":          {host: "rebound.test:" + at.Port()},
		"a name like loopback's":  {host: "127.0.0.1.rebound.test"},
		"a read from elsewhere":   {origin: "http://elsewhere.test"},
		"a socket from elsewhere": {url: s.url + "live", origin: "http://127.0.0.1:1"},
	}
	for _, path := range []string{"/", "/assets/base.css", "/live", "/tasks/t1", "/sessions", "/favicon.ico"} {
		refused["no token for "+path] = request{url: own + path}
	}
	for _, origin := range []string{"", "null", "http://127.0.0.1:1", "http://elsewhere.test", own + ".test"} {
		refused["a post from "+origin] = request{method: "POST", url: steer, origin: origin, body: "do=cancel"}
	}
	for what, r := range refused {
		status, _, body := s.send(r)
		if status != http.StatusForbidden || strings.Contains(body, "secret") || strings.Contains(body, at.Path) {
			t.Errorf("%s gets %d: %.200s", what, status, body)
		}
	}
	for want, r := range map[int]request{
		http.StatusNotFound:              {url: steer + "?do=cancel"},
		http.StatusSeeOther:              {url: strings.TrimSuffix(s.url, "/")},
		http.StatusUnprocessableEntity:   {method: "POST", url: steer, origin: own, body: "do=release"},
		http.StatusRequestEntityTooLarge: {method: "POST", url: steer, origin: own, body: strings.Repeat("x", 2<<20+1)},
	} {
		if status, _, body := s.send(r); status != want {
			t.Errorf("%s %s gets %d, not %d: %.200s", r.method, r.url, status, want, body)
		}
	}
	if status := s.task(1).Status; status != task.Ready {
		t.Errorf("t1 has become %s", status)
	}

	status, header, body := s.send(request{host: "localhost:8080"})
	policy := header.Get("Content-Security-Policy")
	if status != http.StatusOK || !strings.Contains(body, "A secret title") || header.Get("Set-Cookie") != "" ||
		!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") ||
		!strings.Contains(policy, "frame-ancestors 'none'") || header.Get("Referrer-Policy") != "same-origin" {
		t.Errorf("the board comes with %d and %v", status, header)
	}
	s.With("MAM_SESSION=creator").Run("web").Exits(1, "for the user alone")
}

func TestTheAddressIsKeptUntilItIsReplaced(t *testing.T) {
	s := newSite(t, "")
	first, at := s.url, s.address()
	if at.Hostname() != "127.0.0.1" {
		t.Errorf("it listens at %s", at.Host)
	}
	s.Run("web").Exits(0, first, "already")
	s.Run("web", "--new-token").Exits(1, "end that one first")
	s.Run("web", "--allow-host", "*.test").Exits(1, "not one host")
	kept, _ := filepath.Glob(s.State + "/web/*/address.json")
	if info, err := os.Stat(kept[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file is %v, %v", info, err)
	}
	s.stopServing()

	squatter, err := net.Listen("tcp4", at.Host)
	s.Must(err)
	s.Run("web").Exits(1, "in use", "--port")
	s.Must(squatter.Close())
	s.serve("--new-token")
	if status, _, _ := s.send(request{url: first}); status != http.StatusForbidden || s.address().Host != at.Host {
		t.Errorf("at %s, the old URL %s gets %d", s.url, first, status)
	}
}

func TestAPhoneGetsThroughATunnelOrAProxy(t *testing.T) {
	s := newSite(t, "")
	s.add("One", "")
	at, b := s.address(), s.open("")
	target := &url.URL{Scheme: "http", Host: at.Host}
	keepsHost := httputil.NewSingleHostReverseProxy(target)
	rewritesHost := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	var origins []string
	for _, way := range []struct {
		proxy *httptest.Server
		name  string
	}{
		{httptest.NewServer(keepsHost), "127.0.0.1"}, // what `ssh -L` with another port comes to
		{httptest.NewTLSServer(keepsHost), "desk.test"},
		{httptest.NewTLSServer(rewritesHost), "other.test"},
	} {
		t.Cleanup(way.proxy.Close)
		origins = append(origins, strings.Replace(way.proxy.URL, "127.0.0.1", way.name, 1))
	}
	s.stopServing()
	s.serve("--allow-host", origins[1], "--allow-host", strings.ToUpper(origins[2])+"/")
	b.resize(narrow)
	for i, origin := range origins {
		s.url = origin + at.Path
		b.visit("")
		b.click(fmt.Sprintf("#t1 [value=%s]", []string{"hold", "release"}[i%2]))
		b.sees("#t1 .state", []string{"held", "ready"}[i%2])
	}
}
