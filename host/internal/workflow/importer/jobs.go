package importer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cast"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

const (
	jobsFolder = "jobs"
	maxJobFile = 8 << 20
	maxJobs    = 100_000
)

// oldJob is what is read of a job's file. The secrets are read only to be struck from its texts.
type oldJob struct {
	ID      string  `json:"job_id"`
	Status  string  `json:"status"`
	Created moment  `json:"created_at"`
	Updated moment  `json:"updated_at"`
	Prompt  string  `json:"prompt"`
	Agent   string  `json:"agent"`
	Session string  `json:"agent_session"`
	Budget  float64 `json:"timeout_sec"`
	Idle    float64 `json:"idle_timeout_sec"`
	Token   string  `json:"auth_token"`
	Broker  struct {
		Password string `json:"password"`
	} `json:"broker"`
}

// moment is zero for a time that cannot be read, which is no reason to lose a job.
type moment struct{ time.Time }

func (m *moment) UnmarshalJSON(data []byte) error {
	m.Time = cast.ToTime(strings.Trim(string(data), `"`)).UTC()
	return nil
}

func (o oldJob) redact(s string) string {
	for _, secret := range []string{o.Token, o.Broker.Password} {
		if secret != "" {
			s = strings.ReplaceAll(s, secret, "[secret]")
		}
	}
	return s
}

// Recipient returns the session that the scripts' --agent and --agent-session stand for.
func Recipient(agent, agentSession string) session.Name {
	if strings.EqualFold(agent, string(job.Human)) {
		return job.Human
	}
	mux, name, ok := strings.Cut(agentSession, ":")
	if ok && (strings.EqualFold(mux, "tmux") || strings.EqualFold(mux, "herdr")) {
		return session.Name(name)
	}
	return session.Name(agentSession)
}

// jobs registers the oldest first, since the registry lists jobs in the order in which it got them.
// Each file is read again at its turn, so that only one prompt is held at a time.
func (r *run) jobs(ctx context.Context, old *nofollow.Dir, home string) {
	dir, err := old.Sub(jobsFolder)
	if errors.Is(err, fs.ErrNotExist) || !r.note(jobsFolder, "", err) {
		return
	}
	defer dir.Close()
	names, err := dir.Names()
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.EqualFold(path.Ext(name), ".json") })
	if len(names) > maxJobs {
		err = fmt.Errorf("it has over %d jobs", maxJobs)
	}
	if !r.note(jobsFolder, "", err) {
		return
	}
	created := map[string]time.Time{}
	for _, name := range names {
		if o, err := readJob(dir, name); err == nil {
			created[name] = o.Created.Time
		}
		if ctx.Err() != nil {
			return
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(created[a].Compare(created[b]), cmp.Compare(a, b)) })
	for _, name := range names {
		o, err := readJob(dir, name)
		if err == nil {
			err = r.job(ctx, old, home, o)
		}
		r.note(path.Join(jobsFolder, name), "", err)
		if ctx.Err() != nil {
			return
		}
	}
}

func readText(dir *nofollow.Dir, name string, limit int64) ([]byte, error) {
	data, err := dir.ReadFile(name, limit)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	}
	return data, err
}

func readJob(dir *nofollow.Dir, name string) (o oldJob, err error) {
	data, err := readText(dir, name, maxJobFile)
	if err != nil {
		return o, err
	}
	if err := json.Unmarshal(data, &o); err != nil {
		return o, fmt.Errorf("it is not a job in JSON: %w", err)
	}
	if !strings.EqualFold(strings.TrimSpace(o.ID)+".json", name) {
		return o, errors.New("its job_id is not the name of its file")
	}
	return o, nil
}

func (r *run) job(ctx context.Context, old *nofollow.Dir, home string, o oldJob) error {
	id, err := job.ParseID(o.ID)
	if err != nil {
		return errors.New("its job_id is not 8 hex digits")
	}
	if err := r.unclaimed(ctx, r.Registry.View, id); err != nil {
		return err
	}
	prompt := []byte(o.redact(o.Prompt))
	if len(bytes.TrimSpace(prompt)) > 0 {
		if err := job.CheckPrompt(prompt); err != nil {
			return err
		}
	}
	ending, err := o.ending()
	if err != nil {
		return err
	}
	created := cmp.Or(o.Created.Time, o.Updated.Time, time.Now().UTC())
	c := job.Change{Job: job.Job{
		ID: id, Workspace: r.workspace, Folder: home, Imported: true, Title: job.TitleOf(prompt),
		To: session.Name(text.Line(string(Recipient(o.Agent, o.Session)), 80)), Agent: text.Line(o.Agent, 80),
		Terms: job.Terms{Budget: seconds(o.Budget), Idle: seconds(o.Idle)},
	}}
	c.Route = job.RouteTo(c.To)
	c.Now.Wall = created
	c.Register()
	ending = r.replay(&c, old, o, ending)
	c.Now.Wall = cmp.Or(o.Updated.Time, c.Now.Wall)
	c.End(ending)
	if !r.dryRun {
		err = r.Registry.Update(ctx, func(tx *registry.Tx) error {
			if err := r.unclaimed(ctx, tx.View, id); err != nil {
				return err
			}
			return tx.AddEndedJob(ctx, c, prompt)
		})
	}
	if err == nil {
		r.report.Jobs = append(r.report.Jobs, c.Job)
	}
	return err
}

func (r *run) unclaimed(ctx context.Context, v registry.View, id job.ID) error {
	j, err := v.Job(ctx, id)
	switch {
	case errors.Is(err, registry.ErrNotFound):
		return nil
	case err != nil:
		return err
	case j.Imported && j.Workspace == r.workspace:
		return errAlready
	}
	return fmt.Errorf("its id is taken by another job, of %s", j.Workspace)
}

func (o oldJob) ending() (job.Ending, error) {
	switch status := job.Status(strings.ToLower(strings.TrimSpace(o.Status))); status {
	case job.Completed, job.Error:
		return job.Ending{Status: status, By: job.ByAgent}, nil
	case job.Cancelled:
		return job.Cancellation(""), nil
	case job.Pending, job.Running:
		return job.Cancellation(fmt.Sprintf("it was still %s when it was imported", status)), nil
	}
	return job.Ending{}, fmt.Errorf("its status %q is not one that mam knows", text.Line(o.Status, 40))
}

func seconds(n float64) time.Duration {
	return time.Duration(min(max(n, 0), 1e9) * float64(time.Second))
}
