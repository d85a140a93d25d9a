package screen_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mam.local/mam/sdk/screen"
)

func TestAGroupThatIsNamedForAStyleMatchesOnlyThatStyle(t *testing.T) {
	const box = `^> (?:(?P<inverse>.)?(?P<dim>.+)|(.*))$`
	for _, c := range []struct {
		pattern, screen string
		matches         bool
		first           string
	}{
		{box, "> \x1b[2mType a message", true, ""},
		{box, "> Type a message", true, "Type a message"},
		{box, "> \x1b[7mT\x1b[0;2mype\x1b[0m \x1b[2mhere", true, ""},
		{box, "> \x1b[2mhalf\x1b[0m 안녕", true, "half 안녕"},
		{box, ">\u00a0x\ufdd1y", true, "xy"},
		{`(?i)^(?P<coloured>error): (.*)`, "\x1b[31mERROR\x1b[39m: no", true, "no"},
		{`(?i)^(?P<coloured>error): (.*)`, "ERROR: no", false, ""},
		{`^(?P<plain>.+)$`, "\x1b[1mx", false, ""},
		{`(?P<bold>(?P<italic>x))`, "\x1b[1mx", false, ""},
		{`(?P<bold>(?P<italic>x))`, "\x1b[1;3mx", true, ""},
		{`^(?P<dim>a\sb)\n([^x]+)\z`, "\x1b[2ma\nb\n\x1b[0mc\nd", true, "c\nd"},
	} {
		p, err := screen.Compile(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		if m, ok := p.Lowest(screen.Parse(c.screen)); ok != c.matches || m.First() != c.first {
			t.Errorf("%s on %q: got %t, %q", c.pattern, c.screen, ok, m.First())
		}
	}
	if _, err := screen.Compile(`\b(?P<dim>x)`); err == nil {
		t.Error("a word boundary is taken, and could never be right")
	}
}

func TestOnAScreenOfOneStyleAPatternInThatStyleMatchesAsAPlainOneDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{
			"a", "b+", ".", ".*", "[^a]", `\s`, "^", "$", `\n`, "(?:a|é)", " ?", `(?i:É)`,
		})
		source := "(a" + strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "pattern"), "") + ")"
		text := rapid.StringMatching(`[abé \n]{0,12}b`).Draw(t, "text")
		text = regexp.MustCompile(` +\n`).ReplaceAllString(text, "\n")
		plain, _ := screen.Compile(source)
		styled, err := screen.Compile("(?P<dim>" + source + ")")
		if err != nil {
			t.Fatal(err)
		}
		rows := screen.Parse("\x1b[2m" + text)
		want, wanted := plain.Lowest(rows)
		got, found := styled.Lowest(rows)
		if found != wanted || got.First() != want.First() || !slices.Equal(got.Rows, want.Rows) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
