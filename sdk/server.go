//go:build !noserve

package sdk

import (
	"context"

	"google.golang.org/protobuf/types/known/durationpb"

	"mam.local/mam/sdk/internal/pb"
	"mam.local/mam/sdk/internal/wire"
)

// server decodes requests for an adapter and encodes its answers. Package
// client does the opposite.
type server struct {
	pb.UnimplementedAdapterServer
	adapter Adapter
}

func (s server) Describe(ctx context.Context, _ *pb.DescribeRequest) (*pb.Description, error) {
	d, err := s.adapter.Describe(ctx)
	return &pb.Description{
		Name:         d.Name,
		Version:      d.Version,
		Capabilities: wire.Strings[string](d.Capabilities),
		Executable:   d.Executable,
		Roots: wire.Each(d.Roots, func(r Root) *pb.Root {
			return &pb.Root{Name: string(r.Name), Templates: r.Templates, Erasable: r.Erasable}
		}),
		Variables: d.Variables,
		Markers:   d.Markers,
		Options: wire.Each(d.Options, func(o Option) *pb.Option {
			return &pb.Option{Name: o.Name, DefaultValue: o.Default, Help: o.Help}
		}),
		TestedVersion: d.TestedVersion,
	}, err
}

func (s server) Launch(ctx context.Context, r *pb.LaunchRequest) (*pb.LaunchPlan, error) {
	plan, err := s.adapter.Launch(ctx, decodeHome(r.Home), LaunchRequest{
		Session:      r.Session,
		Folder:       r.Folder,
		Mailboxes:    r.Mailboxes,
		Conversation: ConversationID(r.Conversation),
		Resume:       r.Resume,
		Permissions:  wire.Word[Permissions](r.Permissions),
		Model:        r.Model,
		Args:         r.Args,
		Mam:          r.Mam,
		MamCommand:   r.MamCommand,
		FilesFolder:  r.FilesFolder,
		Hook:         Hook{Tell: r.Hook.GetTell(), Ask: r.Hook.GetAsk()},
		MCP: wire.Each(r.Mcp, func(m *pb.MCPServer) MCPServer {
			return MCPServer{Name: m.Name, Argv: m.Argv, Env: m.Env}
		}),
	})
	return &pb.LaunchPlan{
		Args:         plan.Args,
		Env:          plan.Env,
		Files:        plan.Files,
		Conversation: string(plan.Conversation),
		Interrupt:    wire.Each(plan.Keys.Interrupt, encodeStroke),
		Clear:        wire.Each(plan.Keys.Clear, encodeStroke),
		Exit:         wire.Each(plan.Keys.Exit, encodeStroke),
	}, err
}

func (s server) Observe(ctx context.Context, r *pb.PanesRequest) (*pb.Observations, error) {
	seen, err := s.adapter.Observe(ctx, decodeHome(r.Home), wire.Each(r.Panes, decodePane))
	return &pb.Observations{Observations: wire.Each(seen, func(o Observation) *pb.Observation {
		return &pb.Observation{
			State:        wire.Enum[pb.State](o.State),
			Detail:       o.Detail,
			Since:        wire.Timestamp(o.Since),
			Until:        wire.Timestamp(o.Until),
			BoxReadable:  o.Box.Readable,
			BoxText:      o.Box.Text,
			TurnEnded:    o.TurnEnded,
			Helpers:      wire.Each(o.Helpers, func(pid int) int64 { return int64(pid) }),
			AgentVersion: o.AgentVersion,
			Denials:      wire.Each(o.Denials, encodeDenial),
			Halt:         encodeStroke(o.Halt),
			Dialog:       encodeDialog(o.Dialog),
			Received:     wire.Timestamp(o.Received),
			ContextFull:  o.ContextFull,
			Rule:         o.Why.Rule,
			Matched:      o.Why.Matched,
		}
	})}, err
}

func (s server) Discover(ctx context.Context, r *pb.PanesRequest) (*pb.Discoveries, error) {
	found, err := s.adapter.Discover(ctx, decodeHome(r.Home), wire.Each(r.Panes, decodePane))
	return &pb.Discoveries{Discoveries: wire.Each(found, func(d Discovery) *pb.Discovery {
		return &pb.Discovery{Id: string(d.ID), Origin: wire.Enum[pb.Origin](d.Origin), Stored: d.Stored}
	})}, err
}

func (s server) List(ctx context.Context, r *pb.ListRequest) (*pb.Conversations, error) {
	list, err := s.adapter.List(ctx, decodeHome(r.Home), r.Folder)
	return &pb.Conversations{Conversations: wire.Each(list, func(c Conversation) *pb.Conversation {
		return &pb.Conversation{Id: string(c.ID), Folder: c.Folder, Title: c.Title, Updated: wire.Timestamp(c.Updated)}
	})}, err
}

func (s server) Verify(ctx context.Context, r *pb.VerifyRequest) (*pb.Verification, error) {
	v, err := s.adapter.Verify(ctx, decodeHome(r.Home), VerifyRequest{ID: ConversationID(r.Id), Folder: r.Folder})
	return &pb.Verification{
		WellFormed: v.WellFormed,
		Id:         string(v.ID),
		Exists:     v.Exists,
		Trace:      v.Trace,
		Folder:     v.Folder,
		Belongs:    wire.Enum[pb.Answer](v.Belongs),
	}, err
}

func (s server) InUse(ctx context.Context, r *pb.ConversationRequest) (*pb.Use, error) {
	use, err := s.adapter.InUse(ctx, decodeHome(r.Home), decodeConversationRequest(r))
	return &pb.Use{
		InUse: wire.Enum[pb.Answer](use.InUse),
		Holders: wire.Each(use.Holders, func(h Holder) *pb.Holder {
			return &pb.Holder{Pid: int64(h.PID), Reason: h.Reason}
		}),
	}, err
}

func (s server) Purge(ctx context.Context, r *pb.ConversationRequest) (*pb.PurgePlan, error) {
	plan, err := s.adapter.Purge(ctx, decodeHome(r.Home), decodeConversationRequest(r))
	return &pb.PurgePlan{
		Steps: wire.Each(plan.Steps, func(s Step) *pb.Step {
			return &pb.Step{
				Root: string(s.Root), Path: s.Path, Command: s.Command, Bytes: s.Bytes, Display: s.Display,
				What: s.What, Evidence: s.Evidence,
			}
		}),
		Subagents: wire.Strings[string](plan.Subagents),
		Residue: wire.Each(plan.Residue, func(r Residue) *pb.Residue {
			return &pb.Residue{Path: r.Path, Reason: r.Reason}
		}),
		Shared: plan.Shared,
		Copies: wire.Each(plan.Copies, func(c Copy) *pb.Copy {
			return &pb.Copy{Id: string(c.ID), Path: c.Path, Dependent: c.Dependent}
		}),
	}, err
}

func (s server) Usage(ctx context.Context, r *pb.UsageRequest) (*pb.UsageReport, error) {
	u, err := s.adapter.Usage(ctx, decodeHome(r.Home), ConversationID(r.Id))
	return &pb.UsageReport{
		InputTokens:      u.InputTokens,
		OutputTokens:     u.OutputTokens,
		CacheReadTokens:  u.CacheReadTokens,
		CacheWriteTokens: u.CacheWriteTokens,
		LastReply:        u.LastReply,
	}, err
}

func (s server) Answer(ctx context.Context, r *pb.AnswerRequest) (*pb.AnswerPlan, error) {
	answerer, ok := s.adapter.(Answerer)
	if !ok {
		return nil, ErrUnsupported
	}
	plan, err := answerer.Answer(ctx, decodeHome(r.Home), AnswerRequest{Pane: decodePane(r.Pane), Answer: r.Answer})
	return &pb.AnswerPlan{Reply: plan.Reply, Keys: wire.Each(plan.Keys, encodeStroke)}, err
}

func decodeHome(h *pb.Home) Home {
	return Home{
		Roots:   wire.Entries(h.GetRoots(), func(name, path string) (RootName, string) { return RootName(name), path }),
		Vars:    h.GetVars(),
		Options: h.GetOptions(),
	}
}

func decodePane(p *pb.Pane) Pane {
	return Pane{
		Screen:       p.Screen,
		Title:        p.Title,
		Folder:       p.Folder,
		Processes:    wire.Each(p.Processes, decodeProcess),
		Conversation: ConversationID(p.Conversation),
		Earlier:      wire.Strings[ConversationID](p.Earlier),
		Pointers:     p.Pointers,
		Signals: wire.Each(p.Signals, func(s *pb.Signal) Signal {
			return Signal{ID: SignalID(s.Id), At: wire.Time(s.At), Payload: s.Payload, Waiting: s.Waiting}
		}),
	}
}

func decodeProcess(p *pb.Process) Process {
	return Process{
		PID:        int(p.Pid),
		Parent:     int(p.Parent),
		Started:    wire.Time(p.Started),
		Argv:       p.Argv,
		Folder:     p.Folder,
		Terminal:   p.Terminal,
		OpenFiles:  p.OpenFiles,
		FilesKnown: p.FilesKnown,
		Caller:     p.Caller,
	}
}

func decodeConversationRequest(r *pb.ConversationRequest) ConversationRequest {
	return ConversationRequest{
		ID:        ConversationID(r.Id),
		Processes: wire.Each(r.Processes, decodeProcess),
		Held: wire.Entries(r.Held, func(pid int64, id string) (int, ConversationID) {
			return int(pid), ConversationID(id)
		}),

		AssumeFree: r.AssumeFree,
	}
}

func encodeStroke(s Stroke) *pb.Stroke {
	return &pb.Stroke{Key: string(s.Key), Line: s.Line, Pause: durationpb.New(s.Pause)}
}

func encodeDenial(d Denial) *pb.Denial {
	return &pb.Denial{Id: d.ID, At: wire.Timestamp(d.At), What: d.What, Reason: d.Reason}
}

func encodeDialog(d Dialog) *pb.Dialog {
	return &pb.Dialog{
		Id: d.ID, Text: d.Text, Choices: d.Choices, TakesText: d.TakesText, Hook: int64(d.Hook), Hidden: d.Hidden,
	}
}
