package sqlite

import (
	"database/sql"
	"encoding/json"

	"mam.local/mam/sdk/folders"
)

// Spellings returns the ways in which a database names a folder, of the paths that a query selects.
// The answer is a JSON array, to be used as in "cwd IN (SELECT value FROM json_each(?))".
func Spellings(tx *sql.Tx, paths, folder string) (string, error) {
	recorded, err := Column[sql.NullString](tx, paths)
	if err != nil {
		return "", err
	}
	same := []string{}
	for _, path := range recorded {
		if folders.Same(path.String, folder) {
			same = append(same, path.String)
		}
	}
	list, err := json.Marshal(same)
	return string(list), err
}
