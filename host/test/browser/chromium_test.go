package browser

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// findChromium prefers Chrome, since Ubuntu's chromium is a snap, which cannot reach a test's folders.
func findChromium() (string, error) {
	for _, name := range []string{
		"google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		"chromium", "chromium-browser", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("neither Chromium nor Chrome is installed: `make chromium` installs one")
}

// open starts a browser of the site's own, at a path from the board's. It has the world's home, so it ends with that.
func (s *site) open(path string) *tab {
	s.T.Helper()
	program, err := findChromium()
	s.Must(err)
	ctx, stop := chromedp.NewExecAllocator(context.Background(), slices.Concat(
		chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
			chromedp.ExecPath(program), chromedp.UserDataDir(s.Mkdir(s.Dir, "chromium")), chromedp.DisableGPU,
			chromedp.NoInheritEnv, chromedp.Env("HOME="+s.Home, "TMPDIR="+s.Temp, "PATH=/usr/bin:/bin", "LANG=C.UTF-8"),
			chromedp.StartTimeout(patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("no-proxy-server", true), chromedp.Flag("hide-scrollbars", true),
			// No name is looked up, and no address reached, but loopback's.
			chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
			chromedp.Flag("ignore-certificate-errors", true),
		})...)
	s.T.Cleanup(stop)
	return s.newTab(ctx, path)
}

// another opens a path in a new window of the same browser.
func (b *tab) another(path string) *tab { return b.site.newTab(b.ctx, path) }

func (s *site) newTab(browser context.Context, path string) *tab {
	s.T.Helper()
	b := &tab{site: s}
	ctx, shut := chromedp.NewContext(browser, chromedp.WithListener(b.faults.hear), chromedp.WithListener(b.trail.hear))
	b.ctx = ctx
	s.T.Cleanup(func() {
		if s.T.Failed() {
			b.describe()
		}
		for _, fault := range b.faults.list() {
			s.T.Error("in the browser: " + fault)
		}
		shut()
	})
	s.Must(chromedp.Do(ctx)) // the tab lasts as long as the context of its first use
	b.resize(wide)
	b.visit(path)
	return b
}

// faults are what no page may do: break the policy, throw, log an error, open a dialog, or ask another origin.
type faults struct {
	mu    sync.Mutex
	found []string
}

func (f *faults) list() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.found
}

func (f *faults) hear(event any) {
	var fault string
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		fault = e.ExceptionDetails.Text
		if thrown := e.ExceptionDetails.Exception; thrown != nil {
			fault += " " + thrown.Description
		}
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" {
			fault = "a script has logged an error"
		}
	case *log.EventEntryAdded:
		// A refused action, and a server that has stopped, are for the test to judge. A missing asset is not.
		expected := e.Entry.Source == "network" &&
			(!strings.Contains(e.Entry.URL, "/assets/") || !strings.Contains(e.Entry.Text, "404"))
		if e.Entry.Level == "error" && !expected {
			fault = e.Entry.Text + " " + e.Entry.URL
		}
	case *page.EventJavascriptDialogOpening:
		fault = "a dialog says " + e.Message
	case *network.EventRequestWillBeSent:
		asked, _ := url.Parse(e.Request.URL)
		from, _ := url.Parse(e.DocumentURL)
		if asked == nil || from == nil || asked.Scheme != "data" && asked.Host != from.Host {
			fault = "a request for " + e.Request.URL
		}
	}
	if fault != "" {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.found = append(f.found, fault)
	}
}
