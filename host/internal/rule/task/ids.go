package task

// ParseIDs reads ids as [ParseID] does. It keeps their order, and each only once.
func ParseIDs(words []string) ([]ID, error) {
	var ids []ID
	seen := map[ID]bool{}
	for _, word := range words {
		id, err := ParseID(word)
		if err != nil {
			return nil, err
		}
		if !seen[id] {
			ids = append(ids, id)
		}
		seen[id] = true
	}
	return ids, nil
}
