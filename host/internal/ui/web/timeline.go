package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

func (s *Server) routeTimeline(mux *http.ServeMux) {
	mux.Handle("GET /timeline", show(s, s.timelinePage, "timeline"))
}

// timeline is one run, or a part of it.
type timeline struct {
	// Earlier and Later are the runs on either side, if there are any.
	Run, Earlier, Later view.Period
	Scale               scale
	Lanes               []view.Lane
	// Moments are those of all the lanes, in order.
	Moments []view.Moment
	Titles  map[task.ID]string
}

// Zoomed reports whether only a part of the run is shown.
func (t timeline) Zoomed() bool { return t.Scale.Period != t.Run }

// timelinePage shows the last run, or else the one at the moment "from", and of that only up to "to".
func (s *Server) timelinePage(r *http.Request) (page[timeline], error) {
	ctx, p := r.Context(), page[timeline]{Title: "Timeline", Tab: timelineTab}
	marks, err := s.Registry.Marks(ctx, s.Workspace)
	runs := view.Runs(marks, time.Now())
	if err != nil || len(runs) == 0 {
		return p, err
	}
	asked := view.Period{From: momentIn(r, "from"), To: momentIn(r, "to")}
	i := slices.IndexFunc(runs, func(run view.Period) bool { return !run.To.Before(asked.From) })
	if i < 0 || asked.From.IsZero() {
		i = len(runs) - 1
	}
	padded := slices.Concat([]view.Period{{}}, runs, []view.Period{{}})
	t := timeline{Earlier: padded[i], Run: runs[i], Later: padded[i+2], Titles: map[task.ID]string{}}
	t.Scale = scale{t.Run}
	if asked.Length() >= time.Second && asked.Length() < t.Run.Length() && asked.Meets(t.Run) {
		t.Scale = scale{asked}
	}
	night, nightErr := view.NightOf(ctx, s.Registry, s.Workspace, marks, t.Scale.Period)
	board, boardErr := s.Registry.Board(ctx, s.Workspace)
	if err := cmp.Or(nightErr, boardErr); err != nil {
		return p, err
	}
	for each := range board.All() {
		t.Titles[each.ID] = each.Title
	}
	t.Lanes = night.Lanes
	for _, lane := range t.Lanes {
		t.Moments = append(t.Moments, lane.Moments...)
	}
	slices.SortStableFunc(t.Moments, func(a, b view.Moment) int { return a.At.Compare(b.At) })
	p.Data = t
	return p, nil
}

// momentIn reads a parameter in Unix milliseconds. One that is missing or malformed is zero.
func momentIn(r *http.Request, name string) time.Time {
	ms, err := strconv.ParseInt(r.URL.Query().Get(name), 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}
