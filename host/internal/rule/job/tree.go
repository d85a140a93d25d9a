package job

import "mam.local/mam/host/internal/rule/session"

// WaitsOnItself reports whether a parent would wait for ever on a child that it
// sends to a session. active holds every active job, in order. A job waits for
// its children, and for the jobs before it in its session's queue.
func WaitsOnItself(active []Job, parent ID, to session.ID) bool {
	seen := map[ID]bool{}
	var reaches func(queue session.ID, before int, of ID) bool
	reaches = func(queue session.ID, before int, of ID) bool {
		for i, j := range active {
			awaited := queue != 0 && j.Session == queue && i < before || of != "" && j.Parent == of
			if !awaited || seen[j.ID] || !j.Open() {
				continue
			}
			seen[j.ID] = true
			if j.ID == parent || reaches(j.Session, i, j.ID) {
				return true
			}
		}
		return false
	}
	return reaches(to, len(active), "")
}
