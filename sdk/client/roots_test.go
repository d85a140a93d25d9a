package client

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"testing"

	"mam.local/mam/sdk"
)

func rooted(templates ...string) sdk.Description {
	return sdk.Description{Name: "a", Roots: []sdk.Root{{Name: "data", Templates: templates}}}
}

func TestTemplatesResolveToPhysicalPaths(t *testing.T) {
	dir := physicalTemp(t)
	check(errors.Join(os.MkdirAll(dir+"/real/deep", 0o700), os.Symlink("real", dir+"/link"),
		os.Symlink("real/deep", dir+"/shortcut"), os.Symlink("link/later", dir+"/dangling")))
	d := rooted("${A}", "${HOME}/.a")
	for _, c := range []struct {
		environ []string
		want    string
	}{
		{[]string{"HOME=" + dir + "/link"}, dir + "/real/.a"},
		{[]string{"HOME=" + dir, "A="}, dir + "/.a"},
		{[]string{"HOME=" + dir, "A=" + dir + "/link/not/yet/"}, dir + "/real/not/yet"},
		{[]string{"A=" + dir + "/dangling/x"}, dir + "/real/later/x"},
		{[]string{"A=" + dir + "/shortcut/../x"}, dir + "/real/x"},
		{[]string{"A=/first", "A=link/한 글"}, dir + "/real/한 글"},
		{[]string{"A=" + dir + "/${HOME}"}, dir + "/${HOME}"},
		{nil, ""},
	} {
		if roots, err := Resolve(d, Vars(d, c.environ, dir), ""); err != nil || roots["data"] != c.want {
			t.Errorf("%q: got %q, %v, want %q", c.environ, roots, err, c.want)
		}
	}
}

func TestTheHostSuppliesTheUserAndTheTemporaryFolder(t *testing.T) {
	dir, d := physicalTemp(t), rooted("${SYSTEM_TEMP}/a-${UID}")
	vars := Vars(d, []string{"UID=x", "SYSTEM_TEMP=/x"}, "/")
	if got := must(Resolve(d, vars, dir))["data"]; len(vars) != 0 || got != fmt.Sprintf("%s/a-%d", dir, os.Getuid()) {
		t.Fatal(vars, got)
	}
}

func TestOnlyAPathIsMadeAbsolute(t *testing.T) {
	d := rooted("${A}/${PROFILE}")
	d.Variables = []string{"MODE", "UNSET"}
	got := Vars(d, []string{"A=data", "PROFILE=work", "MODE=fast", "TOKEN=secret"}, "/project")
	if !maps.Equal(got, map[string]string{"A": "/project/data", "PROFILE": "work", "MODE": "fast"}) {
		t.Fatal(got)
	}
}

func TestARootAsWideAsTheHomeFolderIsRefused(t *testing.T) {
	dir := physicalTemp(t)
	t.Setenv("HOME", dir+"/users/me")
	check(errors.Join(os.MkdirAll(dir+"/users/me", 0o700), os.Symlink("users/me", dir+"/link"),
		os.Symlink("gone/../loop", dir+"/loop")))
	for path, want := range map[string]string{
		"/": "whole home", dir + "/users": "whole home", dir + "/users/me/": "whole home", dir + "/link": "whole home",
		dir + "/users/me/.a/..": "whole home", dir + "/recorded": "whole home", "relative": "not an absolute",
		dir + "/loop": "too many",
	} {
		_, err := Resolve(rooted("${A}"), map[string]string{"A": path, "HOME": dir + "/recorded"}, "")
		wantError(t, err, "plugin a", "${A}", want)
	}
}
