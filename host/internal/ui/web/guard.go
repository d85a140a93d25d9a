package web

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// policy lets a page run and style itself from this server's files alone. The one image is the icon in its head.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxBody holds the longest text of a task, even if each byte of it is escaped.
const maxBody = 2 << 20

// Host is a name in lower case, with its port if a browser would show one.
type Host string

// ParseHosts reads hosts, or the URLs that a proxy prints.
func ParseHosts(typed []string) (hosts []Host, _ error) {
	for _, given := range typed {
		name := strings.ToLower(strings.TrimSuffix(strings.TrimSpace(given), "/"))
		name = strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://")
		if u, err := url.Parse("//" + name); err != nil || u.Host != name || u.Hostname() == "" ||
			strings.Contains(name, "*") {
			return nil, fmt.Errorf("%q is not one host, such as desk.example.net or desk.example.net:8443", given)
		}
		hosts = append(hosts, Host(name))
	}
	return hosts, nil
}

func (h Host) name() string { return (&url.URL{Host: string(h)}).Hostname() }

// guard lets only the person's own pages through, and takes the token off the path.
func (s *Server) guard(next http.Handler) http.Handler {
	next = http.StripPrefix("/"+s.address.Token, http.MaxBytesHandler(next, maxBody))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		// With no-referrer a browser would also hide the origin of a form.
		h.Set("Referrer-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("X-DNS-Prefetch-Control", "off")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		token, _, below := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case !s.answersTo(Host(strings.ToLower(r.Host))):
			http.Error(w, "mam web does not answer to this host: see its --allow-host.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(token), []byte(s.address.Token)) != 1:
			http.Error(w, "This URL lacks the token. Open the one that `mam web` prints.", http.StatusForbidden)
		case !s.fromOwnPage(r):
			http.Error(w, "mam web takes requests from its own pages only.", http.StatusForbidden)
		case !below:
			http.Redirect(w, r, s.address.Root(), http.StatusSeeOther)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo keeps out a site that has pointed its own name at loopback. Any port will do, as SSH may forward another.
func (s *Server) answersTo(host Host) bool {
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host.name()) ||
		slices.ContainsFunc(s.Hosts, func(allowed Host) bool { return allowed.name() == host.name() })
}

// fromOwnPage goes by the origin, which only a plain read may leave out. A proxy may have rewritten the host.
func (s *Server) fromOwnPage(r *http.Request) bool {
	origin := strings.ToLower(r.Header.Get("Origin"))
	if origin == "" {
		return (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Header.Get("Upgrade") == ""
	}
	scheme, host, _ := strings.Cut(origin, "://")
	return (scheme == "http" || scheme == "https") &&
		(strings.EqualFold(host, r.Host) || slices.Contains(s.Hosts, Host(host)))
}
