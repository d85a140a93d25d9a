//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/test/rig"
)

// play is both agents' part: the creator takes $2 seconds and adds the file $1, and the reviewer passes that at once.
const play = `if grep -q '^Step: review' "$REPORT_BOX/brief.md"; then echo '[VERDICT: PASS]'
else sleep "$2"; echo done >"$1"; fi`

// project is a repository with a backlog.
type project struct {
	*rig.World
	script string
	// planned counts the tasks of all its plans.
	planned int
}

func newProject(b *testing.B, files int) *project {
	p := &project{World: newWorld(b, mux.Tmux)}
	p.CommandLimit = 10 * time.Minute
	p.script = p.Write(filepath.Join(p.Dir, "play.sh"), play)
	p.Write(filepath.Join(p.Home, ".gitconfig"),
		"[user]\nname = A User\nemail = user@example.invalid\n[gc]\nauto = 0\n")
	for i := range files {
		p.Write(fmt.Sprintf("src/%d/%d/%d.txt", i/1000, i/25%40, i), strings.Repeat(fmt.Sprintln("line of", i), 20))
	}
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "Begin"}, {"gc", "-q"}} {
		run(p.World, append([]string{"git"}, args...)...)
	}
	return p
}

// plan writes a check list. Each task of a graph has the indexes of those that it comes after.
func (p *project) plan(graph [][]int, each time.Duration) string {
	var plan strings.Builder
	for i, after := range graph {
		fmt.Fprintf(&plan, "- [ ] Add file %d\n  id: f%[1]d\n", p.planned+i)
		var ids []string
		for _, before := range after {
			ids = append(ids, fmt.Sprint("f", p.planned+before))
		}
		if ids != nil {
			fmt.Fprintf(&plan, "  after: %s\n", strings.Join(ids, ", "))
		}
		fmt.Fprintf(&plan, "  @sh sh %s f%d %g\n", text.Quote(p.script), p.planned+i, each.Seconds())
	}
	p.planned += len(graph)
	return p.Write(filepath.Join(p.Dir, fmt.Sprintf("plan-%d.md", p.planned)), plan.String())
}

func runArgs(parallel int, more ...string) []string {
	return append([]string{
		"task", "run", "--agent", "example", "--permissions", "auto", "--validate", "true",
		"--parallel", fmt.Sprint(parallel),
	}, more...)
}

// carryOut times the whole command, and has git confirm that each task so far is merged.
func (p *project) carryOut(plan string, parallel int) time.Duration {
	took := timed(func() { p.OK(runArgs(parallel, plan)...) })
	if merged := p.merged(); merged != p.planned {
		p.T.Fatalf("%d of %d tasks are merged", merged, p.planned)
	}
	return took
}

func (p *project) merged() int {
	return strings.Count(p.Spawn("git", "ls-tree", "--name-only", task.DefaultBranch).Result().Stdout, "f")
}

// waves returns a graph that can be done in waves of a width, with no slot ever empty. Each task comes after one or two
// of the three waves before its own. The order is shuffled, so that it does not give that schedule away.
func waves(count, width int) [][]int {
	dice := rand.New(rand.NewPCG(1, 1))
	place, graph := dice.Perm(count), make([][]int, count)
	for i := width; i < count; i++ {
		end := i / width * width
		start := max(0, end-3*width)
		for _, pick := range dice.Perm(end - start)[:1+dice.IntN(2)] {
			graph[place[i]] = append(graph[place[i]], place[start+pick])
		}
	}
	return graph
}

func BenchmarkAGraphOfTasks(b *testing.B) {
	const tasks, parallel, each = 60, 6, 10 * time.Second
	// No schedule is shorter than the work divided by the slots, and the waves take just that.
	const shortest = tasks * each / parallel
	p := newProject(b, 100)
	took := p.carryOut(p.plan(waves(tasks, parallel), each), parallel)
	b.ReportMetric(took.Seconds(), "run-s")
	b.ReportMetric(shortest.Seconds(), "shortest-s")
	b.ReportMetric(took.Seconds()/shortest.Seconds(), "ratio")
	b.ReportMetric(0, "ns/op")
}

func BenchmarkTasksAmongFiftyThousandFiles(b *testing.B) {
	const tasks = 20
	p := newProject(b, 50_000)
	first := p.carryOut(p.plan(make([][]int, 2), 0), 2)
	// In a chain nothing overlaps. Two at once find that the branch has moved, and need a merge and a second gate.
	chain := make([][]int, tasks)
	for i := 1; i < tasks; i++ {
		chain[i] = []int{i - 1}
	}
	chained := p.carryOut(p.plan(chain, 0), 1) / tasks
	paired := p.carryOut(p.plan(make([][]int, tasks), 0), 2) / tasks
	var floors []time.Duration
	for range 9 {
		floors = append(floors, timed(command(p.World, "git", "status", "--porcelain")))
	}
	b.ReportMetric(first.Seconds(), "first-run-s")
	b.ReportMetric(chained.Seconds(), "chained-s/task")
	b.ReportMetric(paired.Seconds(), "paired-s/task")
	b.ReportMetric(quantile(floors, 0.5), "git-status-ms")
	b.ReportMetric(0, "ns/op")
}

// cost is the median time of some work, and the most memory that a process took for it.
type cost struct{ ms, mb float64 }

func BenchmarkTenThousandTasks(b *testing.B) {
	few, many := costsOf(b, 1000), costsOf(b, 10_000)
	for name, c := range many {
		b.ReportMetric(c.ms, name+"-ms")
		b.ReportMetric(c.ms/few[name].ms, name+"-ratio")
		if c.mb > 0 {
			b.ReportMetric(c.mb, name+"-MB")
		}
	}
	b.ReportMetric(0, "ns/op")
}

func costsOf(b *testing.B, tasks int) map[string]cost {
	var p *project
	var imports, lists []time.Duration
	var importPeak, listPeak int64
	for range 7 {
		p = newProject(b, 1)
		plan := p.plan(waves(tasks, tasks/20), 0)
		p.OK("task", "list")
		imports = append(imports, timed(func() {
			importPeak = max(importPeak, run(p.World, p.Mam, "task", "import", plan))
		}))
		for range 3 {
			lists = append(lists, timed(func() {
				listPeak = max(listPeak, run(p.World, p.Mam, "task", "list", "--json"))
			}))
		}
	}
	return map[string]cost{
		"import":   {quantile(imports, 0.5), megabytes(importPeak)},
		"list":     {quantile(lists, 0.5), megabytes(listPeak)},
		"schedule": p.schedule(),
		"run":      p.mergeTheFirst(30),
	}
}

// schedule times what a run's process does first: it reads every task, and chooses those to start. No command does
// only that, and in one that does more it would be hidden by the agents' start.
func (p *project) schedule() cost {
	ctx := p.T.Context()
	var turns []time.Duration
	for range 21 {
		// A connection that was kept would have the smaller backlog in its cache, as no new process does.
		r, err := registry.Open(ctx, p.State)
		p.Must(err)
		turns = append(turns, timed(func() {
			board, err := r.Board(ctx, p.Folder)
			p.Must(err)
			if starts := board.Starts(task.Room{Parallel: 6}); len(starts) != 6 {
				p.T.Fatalf("of %d tasks, these start: %v", board.Len(), starts)
			}
		}))
		p.Must(r.Close())
	}
	return cost{ms: quantile(turns, 0.5)}
}

// mergeTheFirst times a run until some tasks are merged. The memory is that of the command or of the run's process.
func (p *project) mergeTheFirst(tasks int) cost {
	var peak uint64
	var follower *rig.Command
	took := timed(func() {
		follower = p.Start(runArgs(6)...)
		p.Await("the tasks to be merged", func() bool {
			peak = max(peak, p.memoryOfRun())
			return p.merged() >= tasks
		})
	})
	p.OK("task", "stop", "--now")
	follower.Result()
	own := megabytes(follower.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	return cost{quantile([]time.Duration{took}, 0), max(own, float64(peak)/1e6)}
}

func (p *project) memoryOfRun() uint64 {
	for _, id := range p.Processes() {
		if argv := id.Argv(); len(argv) > 1 && argv[1] == proc.BacklogCommand {
			run, err := process.NewProcess(int32(id.PID))
			p.Must(err)
			memory, err := run.MemoryInfo()
			p.Must(err)
			return memory.RSS
		}
	}
	return 0
}
