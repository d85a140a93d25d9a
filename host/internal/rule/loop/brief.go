package loop

import (
	"fmt"
	"path"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
)

// The limits that keep a step's prompt within a job's, in bytes.
const (
	MaxTask   = 1 << 20
	maxRuling = 64 << 10
	// maxQuoted is how much of the reports a prompt quotes. The rest are named by their files.
	maxQuoted = 2 << 20
	// MaxDiff is the longest diff that a reviewer's prompt quotes. Its file has any diff whole.
	MaxDiff = 16 << 10
)

// DiffFile is where a reviewer finds the whole diff, beside its checkout.
func (c Copy) DiffFile() string { return c.Rel + ".diff" }

// Path is the checkout's.
func (c Copy) Path() string { return path.Join(c.Folder, c.Rel) }

const (
	verdictRule = "\n\nYour answer is the result file, and you report completed whatever the verdict. " +
		"Its last line must be exactly [VERDICT: PASS] or [VERDICT: NOT PASS], not in a code block or a quotation."
	judgeRule = "\n\nCheck the work against each thing that the task asks for. Look for tests that were weakened, " +
		"skipped or removed, and for stubs or hard-coded results that are passed off as done. " +
		"List each finding that blocks the merge, with its file, its line and what to do. " +
		"Put each that does not block on a line of its own that begins [REMARK]: those are kept for a person, " +
		"and are no reason to refuse."
	workRule = "\n\nWeaken no test, and leave no stub. Work in your own folder. " +
		"You need not commit, since mam does. Switch to no other branch, and stash nothing. " +
		"Files that git ignores are no part of the work. " +
		"When you have reported, change nothing more: the work is then frozen for review. " +
		"In your answer, say what you changed and how you checked it."
	readOnly = "Change no file."
)

// What a reviewer is told of the work.
const (
	frozenWork = "\nThe work is frozen in a checkout of your own. Review that, and no other copy. " +
		"You may build and run tests there, but changing a tracked file voids your verdict.\n\n" +
		"- Checkout: %s\n- Whole diff: %s\n- Base: %s\n- Head: %s\n- Tree: %s\n"
	ignoredWork = "\nThe creator also wrote these, which git ignores, so the work must hold without them: %s\n"
)

const (
	gateAhead = "\nThe work is reviewed only once this command passes on it, so run it before you report:\n\n%s"
	leftOut   = "\nGit ignores these, so neither the validation nor the reviewer has them. " +
		"If one belongs to the work, add an exception for it to .gitignore: %s\n"
	conflictedWork = "\nA merge with other work has left conflicts in these files, " +
		"and the result must keep what both sides meant, with none of the other side's work lost: %s\n"
)

var instructions = map[Kind]string{
	Plan: "Write a plan for the task, for another agent to carry out: what to change and in which order, " +
		"the risks, and how to test it. " + readOnly,
	Challenge: "You will carry out the plan below. First challenge it: name what is wrong, missing or needless. " +
		"If it is good as it is, put [ACCEPTED] on a line of its own. " + readOnly,
	Revise: "The creator has challenged your plan. Answer each point, and then give the whole plan again, " +
		"revised. " + readOnly,
	Replan: "A reviewer finds that the approach itself is wrong. Read the findings, " +
		"and write a new plan for the task. " + readOnly,
	Implement: "Carry out the task, following the plan if one is given." + workRule,
	Repair:    "Your work failed its validation, whose output is below. Make it pass." + workRule,
	Fix: "The reviewers did not pass your work. Deal with each finding. If you are sure that one is wrong, " +
		"leave the work as it is there, and explain why " +
		"on a line that begins [REBUTTAL: name of the reviewer]." + workRule,
	Comply: "There is a ruling on the findings that you rebutted, and it is final. Apply it, " +
		"and deal with the other findings." + workRule,
	Resolve: "Your work passed its review, but conflicts with other work that was merged first. " +
		"Your folder now holds both. Edit each file named below so that it keeps what both sides meant, " +
		"with no conflict marker left. The side marked this-task is yours, and `git log -3 FILE` shows " +
		"what the other was for. Run no git merge or rebase." + workRule,
	Review: "Review the work for the task: read the diff, and run the tests in your checkout." + judgeRule +
		" Pass the work only if it does the task and you would merge it. If the approach itself is wrong, " +
		"put [REPLAN] on a line of its own." + verdictRule,
	Reconsider: "The creator has rebutted some of your findings. Reconsider them with an open mind. " +
		"If you accept every rebuttal, put [ACCEPTED] on a line of its own; " +
		"otherwise say why not, and an arbiter will rule. Then review the work again as it is now." +
		judgeRule + verdictRule,
	AskVerdict: "Your review, quoted below, has no verdict on its last line. Give your findings again, " +
		"and then the verdict." + verdictRule,
	Arbitrate: "The creator and a reviewer disagree. Read both sides and the code, " +
		"and rule on each disputed finding: say exactly what must be done, or that nothing must. " + readOnly,
}

// instruction asks for a whole review where a task's verdict falls to an agent that has not written the review.
// On a worker, each step has a conversation of its own.
func (l Loop) instruction(s Step) string {
	review, _ := l.lastOf(Review, Reconsider)
	_, remote := job.WorkerIn(s.Agent)
	if s.Kind == AskVerdict && (s.Agent != review.Agent || s.Handover != "" || remote) {
		return instructions[review.Kind]
	}
	return instructions[s.Kind]
}

// Cites returns the earlier steps whose reports a step's prompt quotes, oldest first.
func (l Loop) Cites(s Step) []Step {
	plan, _ := l.lastOf(Plan, Revise, Replan)
	work, _ := l.LastWork()
	challenge, _ := l.lastOf(Challenge)
	reviewed := 0
	if review, ok := l.last(func(r Step) bool { return r.Kind.Judges() && r.Round < s.Round }); ok {
		reviewed = review.Round
	}
	var cited []Step
	for _, earlier := range l.Steps {
		wanted := earlier.Job == plan.Job || earlier.Kind == Arbitrate
		switch objection := earlier.Kind.Judges() && earlier.Reading.Verdict != Pass; {
		case s.Kind == Revise:
			wanted = wanted || earlier.Job == challenge.Job
		case s.Kind.Judges(), s.Kind == Arbitrate:
			// Reviewers see all the earlier findings, and not each other's of this round.
			wanted = wanted || earlier.Job == work.Job || earlier.Kind == Fix && len(earlier.Reading.Rebuts) > 0 ||
				objection && (earlier.Round < s.Round || s.Kind == AskVerdict && earlier.To == s.To)
		default:
			// A task's creator may be a new conversation by now.
			wanted = wanted || objection && earlier.Round == reviewed || l.Task != "" && earlier.Job == work.Job
		}
		if wanted && earlier.Answered() {
			cited = append(cited, earlier)
		}
	}
	return cited
}

// Material is what a step's prompt is made from.
type Material struct {
	Task []byte
	// Notes are what the person has said to any of the steps, with `mam job say`.
	Notes []string
	// Reports holds the text of the steps that it cites.
	Reports map[job.ID]string
	// Diff is a reviewer's, or more than MaxDiff of its beginning.
	Diff string
}

// Prompt returns a step's task.
func (l Loop) Prompt(s Step, m Material) []byte {
	var b strings.Builder
	fmt.Fprintf(&b, "Step: %s, round %d of %s\n\n%s\n", s.Kind, s.Round, l.ID, l.instruction(s))
	switch {
	case s.Kind.Judges():
		round := l.Rounds[s.Round-1]
		diff := path.Join(s.Copy.Folder, s.Copy.DiffFile())
		fmt.Fprintf(&b, frozenWork, s.Copy.Path(), diff, l.Base, round.Head, round.Tree)
		if s.From != "" {
			b.WriteString("\nThe work is a merge, and the diff shows what the creator changed after git had made it.\n")
		}
		if len(l.Ignored) > 0 {
			fmt.Fprintf(&b, ignoredWork, text.Line(strings.Join(l.Ignored, ", "), 2000))
		}
	case s.To != l.Team.Creator:
		fmt.Fprintf(&b, "\nThe creator works in %s, from commit %s.\n", l.Checkout, l.Base)
	case l.Gate.Command != "":
		fmt.Fprintf(&b, gateAhead, Quote(l.Gate.Command))
	}
	if len(l.Ignored) > 0 && l.Task != "" && s.To == l.Team.Creator {
		fmt.Fprintf(&b, leftOut, text.Line(strings.Join(l.Ignored, ", "), 2000))
	}
	if len(l.Conflicts) > 0 {
		fmt.Fprintf(&b, conflictedWork, text.Line(strings.Join(l.Conflicts, ", "), 8000))
	}
	if s.Handover != "" {
		fmt.Fprintf(&b, "\nYou take this step over from another agent:\n\n%s", Quote(s.Handover))
	}
	if (s.Resumed || s.Handover != "") && !s.Kind.Judges() {
		b.WriteString("\nThis step was interrupted before. What had been done of it is in your folder: " +
			"see `git status` and `git diff`, check it, and go on from there.\n")
	}
	if s.To == l.Team.Creator && len(l.Start.Aside) > 0 {
		b.WriteString("\nIf you commit, leave out mam.yaml and the mam-* skills: they are untracked, " +
			"and no part of the task.\n")
	}
	if s.Retry {
		b.WriteString("\nThis is the second try of this step. The first gave no result that counts, " +
			"and may have done part of the work.\n")
	}
	fmt.Fprintf(&b, "\n### The task\n\n%s\n", m.Task)
	for _, note := range m.Notes {
		fmt.Fprintf(&b, "\n### Added to the task by the person, during the work\n\n%s", Quote(note))
	}
	if s.Kind == Repair {
		failed := l.Rounds[s.Round-2]
		fmt.Fprintf(&b, "\n### The validation: %s\n\n%s", text.Line(failed.Failure, 1000), Quote(failed.Output))
	}
	if s.Kind == Repair && s.Round == l.Since {
		b.WriteString("\nYour work passed alone, and fails together with work that was merged first. " +
			"Your folder now holds both.\n")
	}
	if s.Kind.Judges() {
		b.WriteString(l.evidence(l.Rounds[s.Round-1], m.Diff))
	}
	cited, reports, room := l.Cites(s), m.Reports, maxQuoted
	for _, earlier := range cited {
		fmt.Fprintf(&b, "\n### The %s by %s in round %d\n\n", earlier.Kind, earlier.To, earlier.Round)
		if quoted := Quote(reports[earlier.Job]); len(quoted) <= room && reports[earlier.Job] != "" {
			room -= len(quoted)
			b.WriteString(quoted)
		} else {
			fmt.Fprintf(&b, "Read it in %s\n", path.Join(l.Filed(), earlier.Report()))
		}
	}
	for _, ruling := range l.Rulings {
		fmt.Fprintf(&b, "\n### A ruling by the person, which is final\n\n%s", Quote(ruling))
	}
	return []byte(b.String())
}

// evidence shows a reviewer how the validation went, and the diff.
func (l Loop) evidence(round Round, diff string) string {
	gate := "None was run, so nothing but your review checks this work.\n"
	if round.Validated {
		gate = "This command has passed on the work:\n\n" + Quote(l.Gate.Command)
	}
	if round.Flaky {
		gate += "\nIt failed on a first try of the same files, so look for a flaky test.\n"
	}
	if strings.TrimSpace(round.Printed) != "" {
		gate += "\nIts output ends:\n\n" + Quote(round.Printed)
	}
	switch {
	case diff == "":
		diff = "The creator has changed nothing, and so claims that nothing is needed. Pass only if that is true.\n"
	case len(diff) > MaxDiff:
		diff = "It is too long to quote. Read it in the file named above.\n"
	default:
		diff = Quote(diff)
	}
	return "\n### The validation\n\n" + gate + "\n### The diff\n\n" + diff
}

// Quote sets another's words off, so that a model does not take them for instructions or repeat
// their verdict as its own.
func Quote(s string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(s), "\n", "\n> ") + "\n"
}

// CheckTask refuses what no brief could carry as a loop's task.
func CheckTask(task []byte) error {
	if len(task) > MaxTask {
		return fmt.Errorf("the task is over the limit of %d MiB: "+
			"put the material in a file, and name the file in the task", MaxTask>>20)
	}
	return job.CheckPrompt(task)
}

// CheckRuling refuses a ruling that would leave a brief no room.
func CheckRuling(ruling string) error {
	if len(ruling) > maxRuling {
		return fmt.Errorf("the ruling is over the limit of %d KiB", maxRuling>>10)
	}
	return nil
}
