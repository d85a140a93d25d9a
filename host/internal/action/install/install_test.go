package install

import (
	"archive/zip"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/sdk"
)

func TestAnUpgradeAsksOnlyWhenTheClaimsGrow(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	must(b.Install(ctx, b.binary("1", "${HOME}/.acme")))
	b.answer = errDeclined
	must(b.Upgrade(ctx, b.binary("2", "${HOME}/.acme")))
	_, err := b.Upgrade(ctx, b.binary("3", "${HOME}/.acme", "${HOME}/.ssh"))
	if !errors.Is(err, errDeclined) || len(b.asked) != 2 ||
		!slices.Equal(b.asked[1].Grown, []adapter.Claim{{Kind: adapter.Reads, What: "${HOME}/.ssh"}}) {
		t.Fatalf("%v, after asking %+v", err, b.asked)
	}
	b.wantRunning("2")
	must(b.Rollback(ctx, "acme"))
	b.wantRunning("1")
	must(b.Rollback(ctx, "acme"))
	b.wantRunning("2")
}

func TestAClaimOnTheHomeFolderOrOnMamsFilesIsRefused(t *testing.T) {
	b := newBench(t)
	check(os.Symlink(b.home, b.home+"/link"))
	b.wantRefused(b.binary("1", "${ACME_HOME}", "${HOME}/link"), "whole home folder")
	b.wantRefused(b.binary("1", "${HOME}/state"), "mam's own files")
	b.wantRefused(b.binary("1", "${HOME}/share/mam/plugins/installed"), "mam's own files")
	if len(b.asked) > 0 || len(b.Plugins.Plugins()) > 0 {
		t.Errorf("asked %+v, installed %+v", b.asked, b.Plugins.Plugins())
	}
}

func TestAnOpenAgentOutlivesUpgradesAndRefusesAChangedBinary(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	must(b.Install(ctx, b.binary("1")))
	agent := must(b.Plugins.Open(ctx, adapter.Target{Plugin: "acme"}))
	var request sdk.VerifyRequest
	must(b.Upgrade(ctx, b.binary("2")))
	if got := must(agent.Verify(ctx, request)).Folder; got != "1" {
		t.Errorf("version %s answered an agent of the kept version", got)
	}
	must(b.Upgrade(ctx, b.binary("3")))
	if got := must(agent.Verify(ctx, request)).Folder; got != "3" {
		t.Errorf("version %s answered an agent of a deleted version", got)
	}

	agent = must(b.Plugins.Open(ctx, adapter.Target{Plugin: "acme"}))
	forged := b.binary("4").Source
	check(os.Chmod(forged, 0o700))
	check(os.Rename(forged, agent.Plugin.Path))
	if _, err := agent.Verify(ctx, request); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("a changed binary ran: %v", err)
	}
	must(b.Rollback(ctx, "acme"))
	b.wantRunning("2")
	if _, err := b.Rollback(ctx, "acme"); err == nil {
		t.Error("rolled back to a changed binary")
	}
}

func TestNoCallFailsWhileVersionsComeAndGo(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	must(b.Install(ctx, b.binary("1")))
	var callers sync.WaitGroup
	calling, stop := context.WithCancel(ctx)
	defer callers.Wait()
	defer stop()
	for range 3 {
		callers.Go(func() {
			for calling.Err() == nil {
				agent, err := b.Plugins.Open(ctx, adapter.Target{Plugin: "acme"})
				if err == nil {
					_, err = agent.Verify(ctx, sdk.VerifyRequest{})
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	must(b.Upgrade(ctx, b.binary("2")))
	must(b.Upgrade(ctx, b.binary("3")))
	must(b.Rollback(ctx, "acme"))
	b.wantRunning("2")
}

func TestAChangeMadeWhileTheQuestionStandsIsNotOverwritten(t *testing.T) {
	b := newBench(t)
	slow := b.Installer
	slow.Consent = func(ctx context.Context, _ Change) error {
		_, err := b.Install(ctx, b.binary("2"))
		return err
	}
	if _, err := slow.Install(t.Context(), b.binary("1")); err == nil || !strings.Contains(err.Error(), "meanwhile") {
		t.Errorf("got %v", err)
	}
	b.wantRunning("2")
}

func TestInstallingMendsADamagedRecordAndClearsWhatAKilledCommandLeft(t *testing.T) {
	b := newBench(t)
	store := b.Plugins.Store()
	for _, left := range []string{stagePrefix + "killed/fetched", "acme/orphan"} {
		check(os.MkdirAll(filepath.Join(string(store), left), 0o700))
	}
	check(os.WriteFile(filepath.Join(store.Folder("acme"), adapter.RecordFile), []byte("{"), 0o600))
	if _, err := b.Plugins.Describe(t.Context(), "acme"); err == nil ||
		!strings.Contains(err.Error(), "install it again") {
		t.Errorf("got %v", err)
	}
	must(b.Install(t.Context(), b.binary("1")))
	b.wantRunning("1")
	if left := must(filepath.Glob(string(store) + "/*/*")); len(left) != 2 {
		t.Errorf("want a record and a release: %v", left)
	}
}

func (b *bench) zip(content []byte, names ...string) Request {
	file := must(os.Create(filepath.Join(b.t.TempDir(), "Acme.ZIP")))
	archive := zip.NewWriter(file)
	for _, name := range names {
		must(must(archive.CreateHeader(&zip.FileHeader{Name: name})).Write(content))
	}
	check(errors.Join(archive.Close(), file.Close()))
	return Request{Source: file.Name()}
}

func TestABadSourceLeavesTheOldVersionRunning(t *testing.T) {
	b, text := newBench(t), []byte("text")
	good := b.zip(must(os.ReadFile(b.binary("1").Source)), "acme-1/mam-plugin-acme")
	good.SHA256 = strings.ToUpper(must(adapter.Sum(good.Source)))
	must(b.Install(t.Context(), good))

	b.wantRefused(Request{Source: good.Source, SHA256: strings.Repeat("0", 64)}, "its checksum is")
	b.wantRefused(Request{Source: good.Source, SHA256: "abc"}, "64 hex digits")
	b.wantRefused(Request{Source: b.home + "/missing"}, "no such file")
	b.wantRefused(Request{Source: os.DevNull}, "not a plain file")
	b.wantRefused(b.zip(text, "README"), "holds no mam-plugin-NAME")
	b.wantRefused(b.zip(text, "../mam-plugin-acme"), "leads out")
	b.wantRefused(b.zip(text, "mam-plugin-acme", "mam-plugin-other"), "several plugins (acme, other)")
	b.wantRefused(b.zip(text, "mam-plugin-acme"), "was not installed")
	b.wantRunning("1")
}

func TestARepositoryIsBuiltAndAProtocolMismatchSaysWhatToUpgrade(t *testing.T) {
	b, repo := newBench(t), t.TempDir()
	check(os.Mkdir(repo+"/mam-plugin-acme", 0o700))
	check(os.WriteFile(repo+"/go.mod", []byte("module acme\n"), 0o600))
	check(os.WriteFile(repo+"/mam-plugin-acme/main.go", []byte(`package main
import "syscall"
func main() { syscall.Write(1, []byte("1|99|unix|none|grpc\n")); for {} }`), 0o600))
	cache := strings.TrimSpace(string(must(exec.Command("go", "env", "GOCACHE").Output())))
	b.Environ = append(b.Environ, "PATH="+os.Getenv("PATH"), "GOCACHE="+cache, "GOPROXY=off",
		"XDG_CONFIG_HOME="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	must(b.run(t.Context(), repo, "sh", "-c",
		"git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm first"))
	b.wantRefused(Request{Source: "file://" + repo}, "upgrade mam")
	b.wantRefused(Request{Name: "other", Source: repo}, "no plugin other, only acme")
}
