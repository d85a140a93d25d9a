// Package proto_test holds adapter.proto to what has been released, and the generated code to adapter.proto.
package proto_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"

	"mam.local/mam/sdk/internal/pb"
)

func TestNothingReleasedHasChanged(t *testing.T) {
	now := promises(compile(t, read(t, "adapter.proto")))
	for _, broken := range without(released(t), now) {
		t.Errorf("installed adapters rely on %q: put it back, and add something new instead", broken)
	}
	if added := without(now, released(t)); len(added) > 0 && !t.Failed() {
		t.Errorf("append these lines to released.txt, so that they are kept too:\n%s", strings.Join(added, "\n"))
	}
}

func TestGeneratedCodeMatchesTheProto(t *testing.T) {
	file := compile(t, read(t, "adapter.proto"))
	if !proto.Equal(protodesc.ToFileDescriptorProto(file), protodesc.ToFileDescriptorProto(pb.File_adapter_proto)) {
		t.Error("the generated messages are stale: run `make proto`")
	}
	var served, declared []string
	for _, method := range pb.Adapter_ServiceDesc.Methods {
		served = append(served, method.MethodName)
	}
	each(file.Services().Get(0).Methods(), func(m protoreflect.MethodDescriptor) {
		declared = append(declared, string(m.Name()))
	})
	if !slices.Equal(served, declared) {
		t.Errorf("the generated service has %v, not %v: run `make proto`", served, declared)
	}
}

func TestOnlyAdditionsAreCompatible(t *testing.T) {
	const base = `edition = "2023"; package p;
		option features.field_presence = IMPLICIT; option features.utf8_validation = NONE;
		service S { rpc Call(A) returns (B); }
		message A { string id = 1; map<string, string> env = 2; B b = 3; } message B {} enum E { ZERO = 0; ONE = 1; }`
	before := promises(compile(t, base))
	for _, c := range []struct {
		from, to string
		breaks   bool
	}{
		{"B {}", "B { bool more = 1; }", false},
		{"ONE = 1;", "ONE = 1; TWO = 2;", false},
		{"(B); }", "(B); rpc More(A) returns (A); }", false},
		{"string id = 1;", "", true},
		{"id = 1", "id = 9", true},
		{"id = 1", "name = 1", true},
		{"string id", "int64 id", true},
		{"string id", "repeated string id", true},
		{"string id = 1;", "oneof o { string id = 1; }", true},
		{"B b", "A b", true},
		{"string> env", "bool> env", true},
		{"ONE = 1", "ONE = 2", true},
		{"ONE = 1;", "", true},
		{"rpc Call", "rpc Ask", true},
		{"returns (B)", "returns (A)", true},
		{"returns (B)", "returns (stream B)", true},
		{"package p", "package q", true},
		{"NONE", "VERIFY", true},
	} {
		broken := without(before, promises(compile(t, strings.Replace(base, c.from, c.to, 1))))
		if len(broken) > 0 != c.breaks {
			t.Errorf("%q to %q breaks %q", c.from, c.to, broken)
		}
	}
}

// promises has a line for each thing that a peer may rely on.
func promises(file protoreflect.FileDescriptor) []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	add("utf8 %s", protodesc.ToFileDescriptorProto(file).GetOptions().GetFeatures().GetUtf8Validation())
	each(file.Services(), func(s protoreflect.ServiceDescriptor) {
		each(s.Methods(), func(m protoreflect.MethodDescriptor) {
			add("rpc %s(%s%s) %s%s", m.FullName(), when(m.IsStreamingClient(), "stream "), m.Input().Name(),
				when(m.IsStreamingServer(), "stream "), m.Output().Name())
		})
	})
	enum := func(e protoreflect.EnumDescriptor) {
		each(e.Values(), func(v protoreflect.EnumValueDescriptor) {
			add("value %s.%s = %d", e.FullName(), v.Name(), v.Number())
		})
	}
	var message func(protoreflect.MessageDescriptor)
	message = func(m protoreflect.MessageDescriptor) {
		each(m.Fields(), func(f protoreflect.FieldDescriptor) {
			add("field %s = %d %s", f.FullName(), f.Number(), typeOf(f))
		})
		each(m.Enums(), enum)
		each(m.Messages(), message)
	}
	each(file.Enums(), enum)
	each(file.Messages(), message)
	return lines
}

func typeOf(f protoreflect.FieldDescriptor) string {
	name := f.Kind().String()
	if f.Message() != nil {
		name += " " + string(f.Message().FullName())
	} else if f.Enum() != nil {
		name += " " + string(f.Enum().FullName())
	}
	if oneof := f.ContainingOneof(); oneof != nil {
		name += " in " + string(oneof.Name())
	}
	return when(f.Cardinality() == protoreflect.Repeated, "repeated ") + when(f.HasPresence(), "optional ") + name
}

func when(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

func each[D any](list interface {
	Len() int
	Get(int) D
}, visit func(D)) {
	for i := range list.Len() {
		visit(list.Get(i))
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func released(t *testing.T) []string {
	lines := strings.FieldsFunc(read(t, "released.txt"), func(r rune) bool { return r == '\n' || r == '\r' })
	return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "#") })
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func compile(t *testing.T, source string) protoreflect.FileDescriptor {
	t.Helper()
	sources := &protocompile.SourceResolver{
		Accessor: protocompile.SourceAccessorFromMap(map[string]string{"adapter.proto": source}),
	}
	files, err := (&protocompile.Compiler{Resolver: protocompile.WithStandardImports(sources)}).Compile(t.Context(),
		"adapter.proto")
	if err != nil {
		t.Fatal(err)
	}
	return files[0]
}
