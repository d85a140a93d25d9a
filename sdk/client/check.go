package client

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"mam.local/mam/sdk"
)

const (
	maxStrokes    = 16
	maxStrokeLine = 80
	maxPause      = time.Second
	maxDialogID   = 256
	maxChoice     = 1 << 10
	maxHookReply  = 1 << 20
)

var (
	variableName = regexp.MustCompile(`^` + namePattern + `$`)
	optionName   = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	bareName     = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.+-]*$`)
	knownKeys    = []sdk.Key{sdk.KeyEnter, sdk.KeyEscape, sdk.KeyCtrlC, sdk.KeyCtrlD, sdk.KeyCtrlU, sdk.KeyAltRight}
)

func checkDescription(d sdk.Description, name string) error {
	if d.Name != name {
		return fmt.Errorf("it calls itself %.80q, but its binary is %s%s", d.Name, Prefix, name)
	}
	if !bareName.MatchString(d.Executable) {
		return fmt.Errorf("executable %.80q is not a bare name", d.Executable)
	}
	for _, variable := range d.Variables {
		if !variableName.MatchString(variable) {
			return fmt.Errorf("%.80q is not a variable's name", variable)
		}
	}
	for _, marker := range d.Markers {
		if !variableName.MatchString(strings.TrimSuffix(marker, "*")) {
			return fmt.Errorf("marker %.80q is not a variable's name, or the beginning of one and a *", marker)
		}
	}
	for _, option := range d.Options {
		if !optionName.MatchString(option.Name) {
			return fmt.Errorf("option %.80q is not named in lower-case letters, digits and underscores", option.Name)
		}
	}
	seen := map[sdk.RootName]bool{}
	for _, root := range d.Roots {
		if !printable(string(root.Name)) || seen[root.Name] {
			return fmt.Errorf("root %.80q needs a name of its own", root.Name)
		}
		seen[root.Name] = true
		for _, template := range root.Templates {
			anchored := strings.HasPrefix(template, "/") || strings.HasPrefix(template, "${")
			if !anchored || !printable(template) || strings.Contains(reference.ReplaceAllString(template, ""), "$") {
				return fmt.Errorf(
					"template %.80q must begin with / or a variable, and spell each variable ${NAME}", template)
			}
		}
	}
	return nil
}

func checkLaunchPlan(plan sdk.LaunchPlan) error {
	if slices.ContainsFunc(plan.Args, hasNUL) {
		return errors.New("an argument holds a NUL")
	}
	for name, value := range plan.Env {
		if !variableName.MatchString(name) || hasNUL(value) {
			return fmt.Errorf("variable %.80q cannot be set", name)
		}
	}
	for name := range plan.Files {
		for part := range strings.SplitSeq(name, "/") {
			if !bareName.MatchString(strings.TrimPrefix(part, ".")) {
				return fmt.Errorf("file %.80q is not a bare name, or several with a / between them", name)
			}
		}
	}
	return cmp.Or(checkStrokes(plan.Keys.Interrupt), checkStrokes(plan.Keys.Clear), checkStrokes(plan.Keys.Exit))
}

func checkAnswerPlan(plan sdk.AnswerPlan) error {
	switch {
	case len(plan.Reply) == 0 && len(plan.Keys) == 0:
		return errors.New("it has neither a reply nor keys")
	case len(plan.Reply) > maxHookReply:
		return fmt.Errorf("a reply of %d bytes, where %d is the most", len(plan.Reply), maxHookReply)
	}
	return checkStrokes(plan.Keys)
}

func choosable(choices []string) bool {
	return len(choices) <= sdk.MaxChoices &&
		!slices.ContainsFunc(choices, func(choice string) bool { return choice == "" || len(choice) > maxChoice })
}

func checkStrokes(strokes []sdk.Stroke) error {
	if len(strokes) > maxStrokes {
		return fmt.Errorf("%d strokes in a row, where %d is the most", len(strokes), maxStrokes)
	}
	for _, stroke := range strokes {
		if err := checkStroke(stroke); err != nil {
			return err
		}
	}
	return nil
}

func checkStroke(s sdk.Stroke) error {
	switch {
	case (s.Key == "") == (s.Line == ""):
		return errors.New("a stroke must be either a key or a line")
	case s.Key != "" && !slices.Contains(knownKeys, s.Key):
		return fmt.Errorf("key %.80q is not one of %v", s.Key, knownKeys)
	case s.Line != "" && (len(s.Line) > maxStrokeLine || !printable(s.Line)):
		return fmt.Errorf("stroke %.80q is not one printable line of at most %d bytes", s.Line, maxStrokeLine)
	case s.Pause < 0 || s.Pause > maxPause:
		return fmt.Errorf("a pause of %s is not between 0 and %s", s.Pause, maxPause)
	}
	return nil
}

func checkBatch(answers, panes int) error {
	if answers != panes {
		return fmt.Errorf("%d answers for %d panes", answers, panes)
	}
	return nil
}

func checkPurgePlan(plan sdk.PurgePlan, home sdk.Home) error {
	for _, step := range plan.Steps {
		if _, known := home.Roots[step.Root]; !known {
			return fmt.Errorf("a step names the unknown root %.80q", step.Root)
		}
		if !filepath.IsLocal(step.Path) || filepath.Clean(step.Path) != step.Path || step.Path == "." ||
			hasNUL(step.Path) {
			return fmt.Errorf("%.200q is not a clean path below root %s", cmp.Or(step.Display, step.Path), step.Root)
		}
	}
	return nil
}

func printable(text string) bool {
	return text != "" && utf8.ValidString(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func hasNUL(text string) bool { return strings.Contains(text, "\x00") }
