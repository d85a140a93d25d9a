package client

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/internal/pb"
)

// full returns a value with every field set, each to something of its own, so
// that a field added to the contract fails the test until the wire carries it.
func full[T any]() (value T) {
	n := 0
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		n++
		if fixed, ok := constrained[v.Type()]; ok {
			v.Set(reflect.ValueOf(fixed))
			return
		}
		switch v.Kind() {
		case reflect.String:
			v.SetString(fmt.Sprintf("한\xff%d", n))
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Struct:
			if v.Type() == reflect.TypeFor[time.Time]() {
				v.Set(reflect.ValueOf(time.Unix(int64(n), 5)))
				return
			}
			for _, field := range v.Fields() {
				fill(field)
			}
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			fill(v.Index(0))
			fill(v.Index(1))
		case reflect.Map:
			key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(key)
			fill(element)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(key, element)
		case reflect.Uint8:
			v.SetUint(uint64(n))
		default:
			v.SetInt(int64(n))
		}
	}
	fill(reflect.ValueOf(&value).Elem())
	return value
}

var constrained = map[reflect.Type]any{
	reflect.TypeFor[sdk.State]():       sdk.StateAPIError,
	reflect.TypeFor[sdk.Origin]():      sdk.OriginElsewhere,
	reflect.TypeFor[sdk.Answer]():      sdk.No,
	reflect.TypeFor[sdk.Permissions](): sdk.PermissionsFull,
	reflect.TypeFor[sdk.RootName]():    sdk.RootName("data"),
	reflect.TypeFor[sdk.Stroke]():      sdk.Stroke{Key: sdk.KeyAltRight, Pause: time.Second},
	reflect.TypeFor[sdk.Keys](): sdk.Keys{
		Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape, Pause: time.Second}},
		Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
		Exit:      []sdk.Stroke{{Line: "/exit"}},
	},
}

// mirror fails unless its request is full, and gives a full answer.
type mirror struct{}

func mirrored[Answer, Request any](home sdk.Home, req Request) (Answer, error) {
	if !reflect.DeepEqual(home, full[sdk.Home]()) || !reflect.DeepEqual(req, full[Request]()) {
		return full[Answer](), fmt.Errorf("received %+v and %+v", home, req)
	}
	return full[Answer](), nil
}

func goodDescription() sdk.Description {
	d := full[sdk.Description]()
	d.Name, d.Version, d.Executable = "mirror", "1.2", "agent"
	d.Roots = []sdk.Root{{Name: "data", Templates: []string{"${A}", "${HOME}/.a"}, Erasable: true}}
	d.Variables, d.Markers = []string{"B"}, []string{"C_*"}
	d.Options, d.TestedVersion = []sdk.Option{{Name: "effort", Default: "low", Help: "how hard"}}, "3.4"
	return d
}

func (mirror) Describe(context.Context) (sdk.Description, error) { return goodDescription(), nil }

func (mirror) Launch(_ context.Context, h sdk.Home, r sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	plan, err := mirrored[sdk.LaunchPlan](h, r)
	plan.Env = map[string]string{"NAME": "\xff"}
	plan.Files = map[string]string{".rc": "\xff", ".a/b.json": ""}
	return plan, err
}

func (mirror) Observe(_ context.Context, h sdk.Home, r []sdk.Pane) ([]sdk.Observation, error) {
	return mirrored[[]sdk.Observation](h, r)
}

func (mirror) Discover(_ context.Context, h sdk.Home, r []sdk.Pane) ([]sdk.Discovery, error) {
	return mirrored[[]sdk.Discovery](h, r)
}

func (mirror) List(_ context.Context, h sdk.Home, r string) ([]sdk.Conversation, error) {
	return mirrored[[]sdk.Conversation](h, r)
}

func (mirror) Verify(_ context.Context, h sdk.Home, r sdk.VerifyRequest) (sdk.Verification, error) {
	return mirrored[sdk.Verification](h, r)
}

func (mirror) InUse(_ context.Context, h sdk.Home, r sdk.ConversationRequest) (sdk.Use, error) {
	return mirrored[sdk.Use](h, r)
}

func (mirror) Purge(_ context.Context, h sdk.Home, r sdk.ConversationRequest) (sdk.PurgePlan, error) {
	return mirrored[sdk.PurgePlan](h, r)
}

func (mirror) Usage(_ context.Context, h sdk.Home, r sdk.ConversationID) (sdk.Usage, error) {
	return mirrored[sdk.Usage](h, r)
}

func (mirror) Answer(_ context.Context, h sdk.Home, r sdk.AnswerRequest) (sdk.AnswerPlan, error) {
	return mirrored[sdk.AnswerPlan](h, r)
}

func sameAsDirect[Request, Answer any](
	t *testing.T, c *Client, call func(sdk.Adapter, context.Context, sdk.Home, Request) (Answer, error),
) {
	t.Helper()
	want := must(call(mirror{}, t.Context(), full[sdk.Home](), full[Request]()))
	if got, err := call(c, t.Context(), full[sdk.Home](), full[Request]()); err != nil ||
		!reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestEveryFieldCrossesTheWireByteForByte(t *testing.T) {
	t.Parallel()
	c := open(t, "mirror", Config{}).Client
	if d, err := c.Describe(t.Context()); err != nil || !reflect.DeepEqual(d, goodDescription()) {
		t.Errorf("got %+v, %v", d, err)
	}
	sameAsDirect(t, c, sdk.Adapter.Launch)
	sameAsDirect(t, c, sdk.Adapter.Observe)
	sameAsDirect(t, c, sdk.Adapter.Discover)
	sameAsDirect(t, c, sdk.Adapter.List)
	sameAsDirect(t, c, sdk.Adapter.Verify)
	sameAsDirect(t, c, sdk.Adapter.InUse)
	sameAsDirect(t, c, sdk.Adapter.Purge)
	sameAsDirect(t, c, sdk.Adapter.Usage)
	sameAsDirect(t, c,
		func(a sdk.Adapter, ctx context.Context, h sdk.Home, r sdk.AnswerRequest) (sdk.AnswerPlan, error) {
			return a.(sdk.Answerer).Answer(ctx, h, r)
		})
}

func TestADialogThatCannotBeShownWholeIsLeftToThePane(t *testing.T) {
	allow := []string{sdk.Allow}
	for name, d := range map[string]*pb.Dialog{
		"no id":        {Text: "rm", Choices: allow, Hook: 1},
		"long text":    {Id: "1", Text: strings.Repeat("한", sdk.MaxDialogText), Choices: allow, Hook: 1},
		"empty choice": {Id: "1", Text: "rm", Choices: []string{""}, TakesText: true, Hook: 1},
		"many choices": {Id: "1", Text: "rm", Choices: slices.Repeat(allow, sdk.MaxChoices+1), Hook: 1},
	} {
		got := decodeDialog(d)
		if got.Answerable() || got.Hook != 0 || got.Text == "" || len(got.Text) > sdk.MaxDialogText {
			t.Errorf("%s: got %.80v", name, got)
		}
	}
}

func TestANewerPeersValuesReadAsUnknown(t *testing.T) {
	got := fmt.Sprint(decodeObservation(&pb.Observation{State: 99}).State, " ",
		decodeDiscovery(&pb.Discovery{Origin: 99}).Origin, " ", decodeUse(&pb.Use{InUse: 99}).InUse)
	if got != "unknown unknown unknown" {
		t.Fatal(got)
	}
}

func TestOnlyTheLatestDenialsWithAnIDArrive(t *testing.T) {
	var sent []*pb.Denial
	for n := range 100 {
		sent = append(sent, &pb.Denial{Id: fmt.Sprint(n)}, &pb.Denial{What: "no id"})
	}
	got := decodeObservation(&pb.Observation{Denials: sent}).Denials
	if len(got) != sdk.MaxDenials || got[0].ID != "68" || got[len(got)-1].ID != "99" {
		t.Fatalf("got %+v", got)
	}
}

func TestAnswersAreCheckedOnArrival(t *testing.T) {
	t.Parallel()
	f := open(t, "rogue", Config{})
	if seen := must(f.Observe(t.Context(), sdk.Home{}, make([]sdk.Pane, 1))); seen[0].State != sdk.StateUnknown ||
		!seen[0].Until.IsZero() {
		t.Errorf("got %+v", seen)
	}
	_, err := f.Observe(t.Context(), sdk.Home{}, make([]sdk.Pane, 2))
	wantError(t, err, "plugin rogue", "1 answers for 2 panes")
	if _, err := f.Usage(t.Context(), sdk.Home{}, ""); !errors.Is(err, sdk.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
	if _, err := f.Answer(t.Context(), sdk.Home{}, sdk.AnswerRequest{}); !errors.Is(err, sdk.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
	if use, err := f.InUse(t.Context(), sdk.Home{}, sdk.ConversationRequest{}); err == nil || use.InUse != sdk.Unknown {
		t.Errorf("got %+v, %v", use, err)
	}
}

func TestBadAnswersAreRefused(t *testing.T) {
	described := func(spoil func(*sdk.Description)) error {
		d := goodDescription()
		spoil(&d)
		return checkDescription(d, "mirror")
	}
	exit := func(s ...sdk.Stroke) error { return checkLaunchPlan(sdk.LaunchPlan{Keys: sdk.Keys{Exit: s}}) }
	step := func(root sdk.RootName, path string) error {
		return checkPurgePlan(sdk.PurgePlan{Steps: []sdk.Step{{Root: root, Path: path}}}, full[sdk.Home]())
	}
	for want, errs := range map[string][]error{
		"calls itself": {described(func(d *sdk.Description) { d.Name = "other" })},
		"bare name": {
			checkLaunchPlan(sdk.LaunchPlan{Files: map[string]string{"../rc": ""}}),
			checkLaunchPlan(sdk.LaunchPlan{Files: map[string]string{"..": ""}}),
			checkLaunchPlan(sdk.LaunchPlan{Files: map[string]string{"a/../../rc": ""}}),
			checkLaunchPlan(sdk.LaunchPlan{Files: map[string]string{"/rc": ""}}),
			described(func(d *sdk.Description) { d.Executable = "/bin/sh" }),
			described(func(d *sdk.Description) { d.Executable = ".." }),
			described(func(d *sdk.Description) { d.Executable = "" }),
		},
		"variable's name": {
			described(func(d *sdk.Description) { d.Markers = []string{"*"} }),
			described(func(d *sdk.Description) { d.Variables = []string{"A=B"} }),
		},
		"lower-case":      {described(func(d *sdk.Description) { d.Options[0].Name = "Effort" })},
		"name of its own": {described(func(d *sdk.Description) { d.Roots = append(d.Roots, d.Roots...) })},
		"template": {
			described(func(d *sdk.Description) { d.Roots[0].Templates = []string{"~/.a"} }),
			described(func(d *sdk.Description) { d.Roots[0].Templates = []string{"/$HOME/.a"} }),
		},
		"NUL":           {checkLaunchPlan(sdk.LaunchPlan{Args: []string{"\x00"}})},
		"cannot be set": {checkLaunchPlan(sdk.LaunchPlan{Env: map[string]string{"A=B": ""}})},
		"either":        {exit(sdk.Stroke{}), exit(sdk.Stroke{Key: sdk.KeyEnter, Line: "y"})},
		"is not one of": {exit(sdk.Stroke{Key: "f1"})},
		"printable line": {
			exit(sdk.Stroke{Line: "a\rb"}), exit(sdk.Stroke{Line: "\x1b[201~"}),
			exit(sdk.Stroke{Line: fmt.Sprintf("%81d", 0)}),
		},
		"neither":      {checkAnswerPlan(sdk.AnswerPlan{})},
		"a reply of":   {checkAnswerPlan(sdk.AnswerPlan{Reply: make([]byte, maxHookReply+1)})},
		"pause":        {exit(sdk.Stroke{Key: sdk.KeyEnter, Pause: time.Minute})},
		"in a row":     {exit(make([]sdk.Stroke, 17)...)},
		"unknown root": {step("other", "a")},
		"clean path": {
			step("data", ""), step("data", "."), step("data", "../a"), step("data", "/a"), step("data", "a/../b"),
			step("data", "a/"),
		},
	} {
		for _, err := range errs {
			wantError(t, err, want)
		}
	}
}
