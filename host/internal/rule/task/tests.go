package task

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// What counts as a test, and as a change to one, goes by the conventions of the common languages.
var (
	testPath = pattern(`(?i:(^|/)(tests?|testdata|e2e|cypress|__(tests|snapshots|mocks)__)/)`,
		`(^|/)(spec|t)/.*\.(rb|cr|lua|js|ts|t)$`,
		`(?i:(^|/)(tests?[_.-][^/]*|conftest\.py|[^/]*[_.-](tests?|spec|unittest|cy)\.[^/]+)$)`,
		`([A-Za-z0-9.](Tests?|Spec|Suite)|[a-z0-9]IT)(/|\.[a-z]+$)`,
		`\.(snap|golden|bats|feature)$`)
	prose = pattern(`(?i)\.(md|rst|adoc)$`)
	// ownTests is for the languages that keep their tests beside the code, and inlineTest is a line of one.
	ownTests   = pattern(`\.(rs|zig)$`)
	inlineTest = pattern(`#\[(\w+::)*test\b`, `\bassert(_eq|_ne|_matches)?!`, `^\s*test "`, `\btesting\.expect`)
	// harmless is a line that no test is the weaker for losing.
	harmless = pattern(`^\s*($|//\s|#\s|(import|use|using|package)\s|from\s.*\simport\s|#include\b)`)
	// silencing is a line that keeps tests from running. Unlike `.skip(`, a mere `return` is too common to tell.
	silencing = pattern(`\.Skip(f|Now)?\(`, `^//go:build\b`, `\b(it|test|describe|context)\.(skip|only|todo|fixme)\b`,
		`^\s*(x(it|test|describe|context)|f(it|describe))\b\s*[('"]`, `\b(pytest|mark|unittest)\.(skip|xfail)`,
		`\.skipTest\(`, `@(Ignore|Disabled|skip)`, `\[(ignore|Ignore)\b`, `\bSkip\s*=\s*"`,
		`^\s*(skip|pending)\b *($|['"])`,
		`markTestSkipped`, `XCTSkip`, `GTEST_SKIP`, `SkipZigTest`, `^\s*(#if 0|if \(?[Ff]alse\b|exit 0$)`)
)

// pattern matches any of some expressions.
func pattern(alternatives ...string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
	return func(s string) bool { return compiled().MatchString(s) }
}

// IsTest reports whether a file's path is that of a test, or of what a test expects.
func IsTest(path string) bool { return testPath(path) && !prose(path) }

// MayHoldTests reports whether a file is a test, or of a language that has tests in any file.
func MayHoldTests(path string) bool { return IsTest(path) || ownTests(path) }

// AltersTests reports whether an edit of such a file changes the tests that it had. Adding tests does not.
func AltersTests(path string, removed, added []string) bool {
	lost := inlineTest
	if IsTest(path) {
		lost = func(line string) bool { return !harmless(line) }
	}
	return slices.ContainsFunc(removed, lost) || slices.ContainsFunc(added, silencing)
}
