package web

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"hash/crc32"
	"html/template"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"sync"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
)

//go:embed templates assets
var files embed.FS

// tab is a part of the navigation.
type tab string

const (
	boardTab    tab = "board"
	timelineTab tab = "timeline"
	sessionsTab tab = "sessions"
)

// page is what a request is answered with. The template "main" gets its Data.
type page[T any] struct {
	Title string
	Tab   tab
	Data  T
	// Still pages are not fetched again when there is news. Restless ones are each second, since no bell tells of them.
	Still, Restless bool
	// Part, if set, names a template that is sent alone, for a script to place.
	Part string
}

// frame is what the layout gets.
type frame[T any] struct {
	Page page[T]
	// Project is the workspace as a person calls it, and Key tells its drafts from those of the port's last workspace.
	Project, Key    string
	Styles, Scripts []string
	Needs           int
	Errand          errand
}

var errNoPage = errors.New("there is no such page")

// show serves a page. Its templates, style sheets and scripts are the files whose names begin with one of the stems.
func show[T any](s *Server, load func(*http.Request) (page[T], error), stems ...string) http.Handler {
	own := sync.OnceValue(func() *template.Template { return s.parse(stems...) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, err := load(r)
		if err == nil {
			err = render(s, w, r, own(), p, stems, http.StatusOK)
		}
		if err == nil || r.Context().Err() != nil {
			return
		}
		status := http.StatusInternalServerError
		if errors.Is(err, errNoPage) || errors.Is(err, registry.ErrNotFound) {
			status = http.StatusNotFound
		}
		trouble := page[error]{Title: http.StatusText(status), Data: err}
		if render(s, w, r, s.parse("trouble"), trouble, nil, status) != nil {
			http.Error(w, err.Error(), status)
		}
	})
}

func (s *Server) parse(stems ...string) *template.Template {
	names := append([]string{"templates/layout.html", "templates/parts.html"}, matching("templates", stems, ".html")...)
	return template.Must(template.New("layout.html").Funcs(s.functions()).ParseFS(files, names...))
}

func matching(folder string, stems []string, extension string) (names []string) {
	for _, stem := range stems {
		found, _ := fs.Glob(files, folder+"/"+stem+"*"+extension)
		names = append(names, found...)
	}
	return names
}

func render[T any](
	s *Server, w http.ResponseWriter, r *http.Request, t *template.Template, p page[T], stems []string, status int,
) error {
	needs, err := s.Registry.Needs(r.Context(), s.Workspace)
	if err != nil {
		return err
	}
	var body bytes.Buffer
	if p.Part != "" {
		err = t.ExecuteTemplate(&body, p.Part, p.Data)
	} else {
		err = t.Execute(&body, frame[T]{
			Page: p, Project: filepath.Base(git.Place{Workspace: s.Workspace}.Home()), Key: digest([]byte(s.Workspace)),
			Styles: matching("assets", stems, ".css"), Scripts: matching("assets", stems, ".js"),
			Needs: len(needs), Errand: s.errands.latest(),
		})
	}
	if err != nil {
		return err
	}
	tag := `"` + digest(body.Bytes()) + `"`
	w.Header().Set("ETag", tag)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if strings.Contains(r.Header.Get("If-None-Match"), tag) {
		status = http.StatusNotModified
	}
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the reader may have gone
	return nil
}

func digest(data []byte) string { return fmt.Sprintf("%08x%x", crc32.ChecksumIEEE(data), len(data)) }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("file"))
}
