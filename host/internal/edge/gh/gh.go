// Package gh opens and updates pull requests through the user's own gh, which has their login.
package gh

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/proc"
)

// MaxBody is the most that GitHub takes as a request's body.
const MaxBody = 65536

// Client runs gh in a checkout.
type Client struct {
	Program, Folder string
	Environ         []string
}

// Repository is one on a GitHub host.
type Repository struct {
	Host, Owner, Name string
	client            Client
}

// Request is a pull request.
type Request struct {
	Number      int
	URL         string `json:"html_url"`
	State       string
	Title, Body string
	MergedAt    string `json:"merged_at"`
	// MergeCommit is the one that the base gained, if the request is merged.
	MergeCommit string `json:"merge_commit_sha"`
}

// Open reports whether the request exists, and is neither merged nor closed.
func (r Request) Open() bool { return r.State == "open" }

// Merged reports whether it was merged, in any way.
func (r Request) Merged() bool { return r.MergedAt != "" }

// Draft is what a request is to say. Head is OWNER:BRANCH. An update leaves what is empty as it is.
type Draft struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	Head  string `json:"head,omitempty"`
	Base  string `json:"base,omitempty"`
}

// Repository returns the one to which gh sends the checkout's requests.
func (c Client) Repository(ctx context.Context) (Repository, error) {
	found, err := call[struct{ URL string }](ctx, c, nil, "repo", "view", "--json", "url")
	if err != nil {
		return Repository{}, fmt.Errorf("%w\n`gh auth status` shows whether you are logged in", err)
	}
	address, err := url.Parse(found.URL)
	if err != nil {
		return Repository{}, fmt.Errorf("gh gave no address for the repository: %w", err)
	}
	owner, name, _ := strings.Cut(strings.Trim(address.Path, "/"), "/")
	return Repository{address.Host, owner, name, c}, nil
}

// At reports whether a git remote's address is the repository's.
func (r Repository) At(address string) bool {
	address = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(address), "/"), ".git")
	return strings.HasSuffix(strings.ReplaceAll(address, ":", "/"), strings.ToLower("/"+r.Owner+"/"+r.Name))
}

// Head names a branch that was pushed to an address, which may be that of a fork.
func (r Repository) Head(address, branch string) string {
	owner := r.Owner
	parts := strings.FieldsFunc(address, func(r rune) bool { return r == '/' || r == ':' })
	if strings.Contains(address, ":") && !strings.HasPrefix(address, "file:") && len(parts) > 2 {
		owner = parts[len(parts)-2]
	}
	return owner + ":" + branch
}

// Latest returns a head's open request to a base, or else its last one, or else the zero Request.
func (r Repository) Latest(ctx context.Context, head, base string) (Request, error) {
	query := url.Values{"head": {head}, "base": {base}, "state": {"all"}, "per_page": {"100"}}
	all, err := api[[]Request](ctx, r, "GET", "pulls?"+query.Encode(), Draft{})
	if len(all) == 0 {
		return Request{}, err
	}
	return all[max(0, slices.IndexFunc(all, Request.Open))], err
}

// Create opens a request.
func (r Repository) Create(ctx context.Context, d Draft) (Request, error) {
	return api[Request](ctx, r, "POST", "pulls", d)
}

// Update changes one.
func (r Repository) Update(ctx context.Context, number int, d Draft) (Request, error) {
	return api[Request](ctx, r, "PATCH", fmt.Sprint("pulls/", number), d)
}

// Issue returns how a request refers to the issue at an address, or nothing if that is on another host.
func (r Repository) Issue(address string) string {
	_, path, _ := strings.Cut(address, "://")
	parts := strings.Split(path, "/")
	odd := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789._-", r) }
	switch {
	case len(parts) != 5 || !strings.EqualFold(parts[0], r.Host) || parts[3] != "issues":
		return ""
	case strings.ContainsFunc(strings.ToLower(parts[1]+parts[2]), odd) || strings.Trim(parts[4], "0123456789") != "":
		return ""
	case strings.EqualFold(parts[1], r.Owner) && strings.EqualFold(parts[2], r.Name):
		return "#" + parts[4]
	}
	return parts[1] + "/" + parts[2] + "#" + parts[4]
}

// api goes by the REST interface, which asks the same of every version of gh and of the server.
func api[T any](ctx context.Context, r Repository, method, path string, d Draft) (T, error) {
	args := []string{"api", "repos/" + r.Owner + "/" + r.Name + "/" + path, "--hostname", r.Host, "--method", method}
	var input []byte
	if method != "GET" {
		input, _ = json.Marshal(d) // it holds only strings
		args = append(args, "--input", "-")
	}
	return call[T](ctx, r.client, input, args...)
}

func call[T any](ctx context.Context, c Client, input []byte, args ...string) (answer T, err error) {
	var out bytes.Buffer
	plain := []string{"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0"}
	complaint, err := proc.Command{
		Argv: append([]string{c.Program}, args...), Folder: c.Folder, Environ: slices.Concat(c.Environ, plain),
		Stdin: input, Stdout: &out, Timeout: 2 * time.Minute,
	}.Run(ctx)
	if err == nil {
		err = json.Unmarshal(out.Bytes(), &answer)
	}
	if err == nil {
		return answer, nil
	}
	// gh prints the server's reasons with the answer.
	var refusal struct{ Errors []struct{ Message string } }
	_ = json.Unmarshal(out.Bytes(), &refusal) // there may be none
	words := cmp.Or(strings.TrimSpace(string(complaint)), "failed")
	for _, reason := range refusal.Errors {
		words += " " + reason.Message
	}
	return answer, fmt.Errorf("gh %s: %s (%w)", args[0], strings.TrimSpace(words), err)
}
