package markup_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ui/web/markup"
)

func patient() markup.Pen { return markup.Pen{Until: time.Now().Add(time.Hour)} }

type failer interface{ Fatalf(string, ...any) }

// read returns the text of some markup, and fails if it has an element or an attribute that is not ours.
func read[S ~string](t failer, written S) string {
	elements := strings.Fields("p br hr h4 h5 h6 ul ol li pre code em strong del blockquote table thead tbody tr th " +
		"td input span mark a")
	attributes := strings.Fields("class start align checked disabled type href rel target")
	var text strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(string(written))); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Type == html.TextToken {
			text.WriteString(token.Data)
			continue
		}
		if !slices.Contains(elements, token.Data) {
			t.Fatalf("%q is an element in %s", token.Data, written)
		}
		for _, a := range token.Attr {
			if !slices.Contains(attributes, a.Key) || a.Key == "href" && !strings.HasPrefix(a.Val, "https://example.") {
				t.Fatalf("%s=%q is an attribute in %s", a.Key, a.Val, written)
			}
		}
	}
	if strings.ContainsAny(text.String(), "\x00\x1b\u202e\u200b") {
		t.Fatalf("%q hides a character", written)
	}
	return strings.TrimSpace(text.String())
}

func TestMarkdownShowsWhatItDoesNotObey(t *testing.T) {
	for source, want := range map[string]string{
		"<script>alert(1)</script>":           "<script>alert(1)</script>",
		"a <b onclick=x>b</b> <!-- aside -->": "a <b onclick=x>b</b> <!-- aside -->",
		"![cat](https://example.com/c.png)":   "cat (image: https://example.com/c.png)",
		"[go](javascript:alert(1))":           "go (javascript:alert(1))",
		"[go](/tasks/t1) [up](//localhost/x)": "go (/tasks/t1) up (//localhost/x)",
		"<http://127.0.0.1:8080/land>":        "http://127.0.0.1:8080/land",
		"[a](https://0x7f.1/)":                "a (https://0x7f.1/)",
		"[a](https://app.LOCALHOST/)":         "a (https://app.LOCALHOST/)",
		"[VERDICT]: hidden":                   "[VERDICT]: hidden",
		"\x1b[31mred\x1b[0m \x1b]0;x\nnext":   "red\nnext",
		"a&#x202e;b&#27;[2J `c\u200bd` \xff":  "a‹U+202E›b‹U+001B›[2J c‹U+200B›d \uFFFD",
		"```\"><img src=x>\n<i>\n```":         "<i>",
		"👩\u200d💻 ❤️ 한글 می\u200cخواهم":        "👩\u200d💻 ❤️ 한글 می\u200cخواهم",
	} {
		if got := read(t, patient().Markdown(source)); got != want {
			t.Errorf("%q reads %q, want %q", source, got, want)
		}
	}
}

func TestMarkdownHasTheUsualForms(t *testing.T) {
	got := string(patient().Markdown("# Title\r\n- [x] **done**\n\n|a|\n|-:|\n|b|\n\n```go\nfunc f() {}\n```\n" +
		"[docs](https://example.com/a?b&c)"))
	read(t, got)
	for _, want := range []string{
		"<h4>Title</h4>", `type="checkbox"`, "<strong>done</strong>", `<td align="right">b</td>`,
		`<span class="hk">func</span>`, `<a href="https://example.com/a?b&amp;c" rel="noopener noreferrer"`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestNoMarkdownMakesMarkupOfItsOwn(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"[", "](", ")", "![", "<", ">", "`", "```", "html", "\n", "\n\n", "|", "|-|", "- ", "# ", `"`, `\`, " ", "*",
		"javascript:x", "https://example.com/", "img src=x", "&#27;", "&#x202e;", "&lt;", "\x1b]", "\a", "\x00", "{#a}",
	})
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(pieces, 0, 40).Draw(t, "pieces"), "")
		read(t, patient().Markdown(source))
	})
}

func TestPathologicalMarkdownStaysPlain(t *testing.T) {
	const n = 20_000
	for name, source := range map[string]string{
		"links":    strings.Repeat("[a](", n),
		"brackets": strings.Repeat("[", n) + strings.Repeat("]", n),
		"emphasis": strings.Repeat("*a_ ", n),
		"quotes":   strings.Repeat(">", n) + "a",
		"lists":    strings.Repeat("- ", n) + "a",
		"table":    strings.Repeat("|a", n) + "\n" + strings.Repeat("|-", n) + "\n" + strings.Repeat("b\n", n),
		"long":     strings.Repeat("a line\n", n),
	} {
		got := patient().Markdown(source)
		if !strings.HasPrefix(string(got), `<pre class="plain">`) || read(t, got) != strings.TrimSpace(source) {
			t.Errorf("%s: %.80s", name, got)
		}
	}
}

// rows draws a file's hunks as text, with the changed words in brackets.
func rows(t *testing.T, pen markup.Pen, name, hunks string) (drawn string, written []markup.Row) {
	patch, err := markup.ReadPatch([]byte("diff --git a/f b/f\nindex aa..bb 100644\n--- a/f\n+++ b/f\n" + hunks))
	if err != nil {
		t.Fatal(err)
	}
	written = pen.Rows(name, patch.Of(git.FileChange{Old: git.Side{Blob: "aa"}, New: git.Side{Blob: "bb"}}))
	for _, r := range written[1:] {
		code := read(t, strings.NewReplacer("<mark>", "[", "</mark>", "]").Replace(string(r.Code)))
		drawn += strings.TrimSpace(fmt.Sprintf("%s %d %d %s %s", r.Kind, r.Old, r.New, code, r.Note)) + "\n"
	}
	return drawn, written
}

func TestADiffShowsEveryByteOrSaysWhatItLeavesOut(t *testing.T) {
	long := strings.Repeat("한", 1000)
	for hunks, want := range map[string]string{
		"@@ -7,2 +9,2 @@ f\n a\n-x := größe(1)\n+x := grüße(1)\n": "same 7 9 a\ndel 8 0 x := [größe](1)\n" +
			"add 0 10 x := [grüße](1)\n",
		"@@ -0,0 +1,2 @@\n+<b>\u202e\x1b[2J\xe9\r.\n+a\u200db\n": "add 0 1 <b>‹U+202E›‹U+001B›[2J‹0xE9›‹U+000D›.\n" +
			"add 0 2 a‹U+200D›b\n",
		"@@ -1 +1 @@\n-a\r\n+b\r\n":                           "del 1 0 a\nadd 0 1 b\n",
		"@@ -1 +1 @@\n-a\n+a\r\n":                             "del 1 0 a\nadd 0 1 a CRLF\n",
		"@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n": "del 1 0 a\nadd 0 1 a no newline at the end\n",
		"@@ -0,0 +1 @@\n+" + long + "\n":                      "add 0 1 " + long[:1998] + " and 1002 more bytes\n",
	} {
		if got, _ := rows(t, patient(), "dir/f.go", hunks); got != want {
			t.Errorf("%.60q:\n%swant\n%s", hunks, got, want)
		}
	}
}

func TestEachSideOfADiffIsHighlightedUntilTimeIsUp(t *testing.T) {
	hunks := "@@ -1,3 +1,3 @@\n+" + strings.Repeat("(", 5000) + "\n-/* gone\n-for */\n+return\n \"s\"\n"
	text, written := rows(t, patient(), "f.go", hunks)
	for i, want := range map[int]string{3: `"hc">for */<`, 4: `"hk">return<`, 5: `"hs">&#34;s&#34;<`} {
		if !strings.Contains(string(written[i].Code), want) {
			t.Errorf("no %s in %s", want, written[i].Code)
		}
	}
	lateText, late := rows(t, markup.Pen{}, "f.go", hunks)
	if lateText != text || late[4].Code != "return" {
		t.Errorf("with no time left: %v", late[2:])
	}
}
