package job

// Denials is what a job remembers of the denials that its agent has recorded, which every look repeats.
type Denials struct {
	// Seen holds a mark for each of the latest. It is no list, so that a job stays comparable.
	Seen   string `json:"seen,omitempty"`
	Logged int    `json:"logged,omitempty"`
}
