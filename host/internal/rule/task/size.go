package task

// Size is how much a commit changes.
type Size struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// ChangedTests and DeletedTests are the first [MostTests] of the files that had tests before it.
	ChangedTests []string `json:"changed_tests,omitempty"`
	DeletedTests []string `json:"deleted_tests,omitempty"`
}

// MostTests keeps a sweeping change from swelling its task, which every listing reads.
const MostTests = 20

// Size adds up a task's standing commits. A file counts once for each that changes it.
func (t Task) Size() (sum Size) {
	for _, c := range t.Standing() {
		sum.Files += c.Size.Files
		sum.Added += c.Size.Added
		sum.Removed += c.Size.Removed
		sum.ChangedTests = union(sum.ChangedTests, c.Size.ChangedTests...)
		sum.DeletedTests = union(sum.DeletedTests, c.Size.DeletedTests...)
	}
	return sum
}
