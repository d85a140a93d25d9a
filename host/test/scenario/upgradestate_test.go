package scenario

import (
	"database/sql"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/test/rig"
)

// A stored state is the files of a world as text. The registry is an SQL dump, and no program is kept.
const (
	storedState  = "testdata/released/state.txtar"
	registryDump = "home/.local/state/mam/registry.sql"
	binarySuffix = ".base64"
	secondLayout = "2006-01-02T15:04:05"
)

var (
	// unstored are caches, programs, locks, and git's logs, which name the machine.
	unstored = regexp.MustCompile(`/(cache|logs|bells)/|mam-plugin-example$|registry\.db|supervisor\.`)
	second   = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
)

// store writes a world's files, without what tells of this machine. Its processes seem to be of an earlier boot.
func store(w *rig.World, bin string) {
	w.Write(filepath.Join(w.Dir, registryDump), dump(w))
	self, err := proc.Self()
	w.Must(err)
	general := strings.NewReplacer(w.Mux.Dir, "@SCRATCH@", bin, "@BIN@", self.Boot, "an-earlier-boot")
	archive := txtar.Archive{Comment: []byte(time.Now().UTC().Format(secondLayout) + "\n")}
	w.Must(filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, w.Dir+"/")
		if err != nil || !entry.Type().IsRegular() || unstored.MatchString(name) {
			return err
		}
		content := general.Replace(w.Read(path))
		if !utf8.ValidString(content) || strings.Contains(content, "\x00") {
			name, content = name+binarySuffix, base64.StdEncoding.EncodeToString([]byte(content))
		}
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(content + "\n")})
		return nil
	}))
	w.Must(os.WriteFile(storedState, txtar.Format(&archive), 0o600))
}

// restore puts the files in a world, as if they had been stored a moment ago.
func restore(w *rig.World) {
	archive, err := txtar.ParseFile(storedState)
	w.Must(err)
	stored, err := time.Parse(secondLayout, strings.TrimSpace(string(archive.Comment)))
	w.Must(err)
	age := time.Since(stored).Truncate(time.Second) - time.Second
	local := strings.NewReplacer("@SCRATCH@", w.Mux.Dir, "@BIN@", rig.Bin)
	for _, file := range archive.Files {
		content := strings.TrimSuffix(string(file.Data), "\n")
		name, binary := strings.CutSuffix(file.Name, binarySuffix)
		if binary {
			decoded, err := base64.StdEncoding.DecodeString(content)
			w.Must(err)
			w.Write(filepath.Join(w.Dir, name), string(decoded))
			continue
		}
		content = second.ReplaceAllStringFunc(local.Replace(content), func(then string) string {
			at, err := time.Parse(secondLayout, then)
			w.Must(err)
			return at.Add(age).Format(secondLayout)
		})
		w.Write(filepath.Join(w.Dir, name), content)
	}
	db := openRegistry(w)
	defer db.Close()
	_, err = db.Exec(w.Read(filepath.Join(w.Dir, registryDump)))
	w.Must(err)
	restorePlugin(w)
}

// restorePlugin puts today's build in the place of the installed program, and pins that.
func restorePlugin(w *rig.World) {
	const name, program = "example", "mam-plugin-example"
	plugins := adapter.Store(filepath.Join(w.Home, ".local/share/mam/plugins/installed"))
	record, err := plugins.Read(name)
	w.Must(err)
	path := plugins.Plugin(name, record.Current).Path
	w.Mkdir(filepath.Dir(path))
	w.Spawn("cp", filepath.Join(rig.Bin, program), path).Result().Exits(0)
	sum, err := adapter.Sum(path)
	w.Must(err)
	file := filepath.Join(plugins.Folder(name), adapter.RecordFile)
	w.Write(file, strings.ReplaceAll(w.Read(file), record.Current.Sums[program], sum))
}

func openRegistry(w *rig.World) *sql.DB {
	db, err := sql.Open("sqlite3", filepath.Join(w.State, "registry.db"))
	w.Must(err)
	return db
}

// selected returns the one column of a query's rows.
func selected(w *rig.World, query string, args ...any) (values []string) {
	db := openRegistry(w)
	defer db.Close()
	rows, err := db.Query(query, args...)
	w.Must(err)
	defer rows.Close()
	for rows.Next() {
		var value string
		w.Must(rows.Scan(&value))
		values = append(values, value)
	}
	w.Must(rows.Err())
	return values
}

// dump spells blobs as text, so that the paths and times in them can be replaced.
func dump(w *rig.World) string {
	const own = " FROM sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite%'"
	statements := []string{
		"PRAGMA journal_mode = WAL", "PRAGMA user_version = " + selected(w, "PRAGMA user_version")[0],
	}
	statements = append(statements, selected(w, "SELECT sql"+own+" ORDER BY rowid")...)
	for _, table := range selected(w, "SELECT name"+own+" AND type = 'table' ORDER BY rowid") {
		values := selected(w, `SELECT printf(iif(type = 'BLOB',
			'''CAST('' || quote(CAST(%s AS TEXT)) || '' AS BLOB)''', 'quote(%s)'), name)
			FROM pragma_table_info(?)`, table)
		row := strings.Join(values, " || ', ' || ")
		inserts := fmt.Sprintf("SELECT 'INSERT INTO %s VALUES (' || %s || ')' FROM %[1]s", table, row)
		statements = append(statements, selected(w, inserts)...)
	}
	return strings.Join(statements, ";\n") + ";\n"
}
