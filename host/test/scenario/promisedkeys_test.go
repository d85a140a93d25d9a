package scenario

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/ui/doctor"
	"mam.local/mam/host/internal/ui/top"
	"mam.local/mam/host/internal/ui/view"
)

// printed are the types that programs read, with the keys that show only now and then.
type printed struct {
	Job          view.Dossier            `json:"job"`
	Row          view.Row                `json:"row"`
	Top          top.Snapshot            `json:"top"`
	Log          view.Entry              `json:"log"`
	Member       view.Member             `json:"member"`
	Purge        view.SessionPurge       `json:"purge"`
	Reset        view.Reset              `json:"reset"`
	Conversation view.StoredConversation `json:"conversation"`
	Verification view.Verification       `json:"verification"`
	Use          view.Use                `json:"use"`
	Import       view.Import             `json:"import"`
	StartedLoop  view.StartedLoop        `json:"started_loop"`
	Reports      view.Reports            `json:"reports"`
	Check        doctor.Check            `json:"check"`
	Plugin       doctor.Plugin           `json:"plugin"`
	Notice       dispatch.Announcement   `json:"notice"`
	Card         mailbox.Card            `json:"card"`
}

// keysOf lists the JSON paths of a type, each with its kind.
func keysOf(t reflect.Type, path string) (keys []string) {
	switch {
	case t.Kind() == reflect.Pointer:
		return keysOf(t.Elem(), path)
	case t.Kind() == reflect.Slice:
		return keysOf(t.Elem(), path+"[]")
	case t.Kind() != reflect.Struct:
		return []string{fmt.Sprint(path, " ", t.Kind())}
	case t.PkgPath() == "time":
		return []string{path + " time"}
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "":
			keys = append(keys, keysOf(field.Type, path)...)
		case field.IsExported() && name != "-":
			keys = append(keys, keysOf(field.Type, path+"."+name)...)
		}
	}
	return keys
}

// migrated are the keys of a stored job that a migration has moved. No command has ever printed a row as JSON.
var migrated = map[string]string{".row.loop string": ".row.owner.id string"}

// keys.txt is what keysOf gave in the release's own sources.
func TestEveryReleasedKeyIsKept(t *testing.T) {
	promised, err := os.ReadFile("testdata/released/keys.txt")
	if err != nil {
		t.Fatal(err)
	}
	today := keysOf(reflect.TypeFor[printed](), "")
	for key := range strings.SplitSeq(strings.TrimSpace(string(promised)), "\n") {
		if !slices.Contains(today, cmp.Or(migrated[key], key)) {
			t.Errorf("gone or changed: %s", key)
		}
	}
}
