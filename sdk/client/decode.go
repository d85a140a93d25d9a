package client

import (
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/internal/pb"
	"mam.local/mam/sdk/internal/wire"
)

func decodeDescription(d *pb.Description) sdk.Description {
	return sdk.Description{
		Name:         d.Name,
		Version:      quotable(d.Version),
		Capabilities: wire.Strings[sdk.Capability](d.Capabilities),
		Executable:   d.Executable,
		Roots: wire.Each(d.Roots, func(r *pb.Root) sdk.Root {
			return sdk.Root{Name: sdk.RootName(r.Name), Templates: r.Templates, Erasable: r.Erasable}
		}),
		Variables: d.Variables,
		Markers:   d.Markers,
		Options: wire.Each(d.Options, func(o *pb.Option) sdk.Option {
			return sdk.Option{Name: o.Name, Default: o.DefaultValue, Help: quotable(o.Help)}
		}),
		TestedVersion: quotable(d.TestedVersion),
	}
}

func decodeLaunchPlan(p *pb.LaunchPlan) sdk.LaunchPlan {
	return sdk.LaunchPlan{
		Args:         p.Args,
		Env:          p.Env,
		Files:        p.Files,
		Conversation: sdk.ConversationID(p.Conversation),
		Keys: sdk.Keys{
			Interrupt: wire.Each(p.Interrupt, decodeStroke),
			Clear:     wire.Each(p.Clear, decodeStroke),
			Exit:      wire.Each(p.Exit, decodeStroke),
		},
	}
}

func decodeObservation(o *pb.Observation) sdk.Observation {
	return sdk.Observation{
		State:        wire.Word[sdk.State](o.State),
		Detail:       o.Detail,
		Since:        wire.Time(o.Since),
		Until:        wire.Time(o.Until),
		Box:          sdk.Box{Readable: o.BoxReadable, Text: o.BoxText},
		TurnEnded:    o.TurnEnded,
		Helpers:      wire.Each(o.Helpers, func(pid int64) int { return int(pid) }),
		AgentVersion: o.AgentVersion,
		Denials:      decodeDenials(o.Denials),
		Halt:         decodeHalt(o.Halt),
		Dialog:       decodeDialog(o.Dialog),
		Received:     wire.Time(o.Received),
		ContextFull:  o.ContextFull,
		Why:          sdk.Why{Rule: o.Rule, Matched: o.Matched},
	}
}

// decodeDialog leaves to the pane what a person could not be shown whole, or an answer could not name.
func decodeDialog(d *pb.Dialog) sdk.Dialog {
	text := d.GetText()
	if len(text) > sdk.MaxDialogText {
		text = strings.ToValidUTF8(text[:sdk.MaxDialogText], "")
	}
	switch {
	case d.GetId() == "" || len(d.Id) > maxDialogID:
		return sdk.Dialog{Text: text}
	case text != d.Text || !choosable(d.Choices):
		return sdk.Dialog{ID: d.Id, Text: text}
	}
	return sdk.Dialog{
		ID: d.Id, Text: text, Choices: d.Choices, TakesText: d.TakesText, Hook: sdk.SignalID(d.Hook), Hidden: d.Hidden,
	}
}

func decodeStroke(s *pb.Stroke) sdk.Stroke {
	return sdk.Stroke{Key: sdk.Key(s.GetKey()), Line: s.GetLine(), Pause: s.GetPause().AsDuration()}
}

// decodeHalt drops a stroke that the host could not send, rather than lose the whole observation to it.
func decodeHalt(s *pb.Stroke) sdk.Stroke {
	if stroke := decodeStroke(s); checkStroke(stroke) == nil {
		return stroke
	}
	return sdk.Stroke{}
}

// decodeDenials drops what the host could not log once, rather than lose the whole observation to it.
func decodeDenials(all []*pb.Denial) []sdk.Denial {
	named := slices.DeleteFunc(all, func(d *pb.Denial) bool { return d.Id == "" })
	return wire.Each(named[max(0, len(named)-sdk.MaxDenials):], func(d *pb.Denial) sdk.Denial {
		return sdk.Denial{ID: d.Id, At: wire.Time(d.At), What: d.What, Reason: d.Reason}
	})
}

func decodeDiscovery(d *pb.Discovery) sdk.Discovery {
	return sdk.Discovery{ID: sdk.ConversationID(d.Id), Origin: wire.Word[sdk.Origin](d.Origin), Stored: d.Stored}
}

func decodeConversation(c *pb.Conversation) sdk.Conversation {
	return sdk.Conversation{
		ID: sdk.ConversationID(c.Id), Folder: c.Folder, Title: c.Title, Updated: wire.Time(c.Updated),
	}
}

func decodeVerification(v *pb.Verification) sdk.Verification {
	return sdk.Verification{
		WellFormed: v.WellFormed,
		ID:         sdk.ConversationID(v.Id),
		Exists:     v.Exists,
		Trace:      v.Trace,
		Folder:     v.Folder,
		Belongs:    wire.Word[sdk.Answer](v.Belongs),
	}
}

func decodeUse(u *pb.Use) sdk.Use {
	return sdk.Use{
		InUse: wire.Word[sdk.Answer](u.InUse),
		Holders: wire.Each(u.Holders, func(h *pb.Holder) sdk.Holder {
			return sdk.Holder{PID: int(h.Pid), Reason: h.Reason}
		}),
	}
}

func decodePurgePlan(p *pb.PurgePlan) sdk.PurgePlan {
	return sdk.PurgePlan{
		Steps: wire.Each(p.Steps, func(s *pb.Step) sdk.Step {
			return sdk.Step{
				Root: sdk.RootName(s.Root), Path: s.Path, Command: s.Command, Bytes: s.Bytes, Display: s.Display,
				What: s.What, Evidence: s.Evidence,
			}
		}),
		Subagents: wire.Strings[sdk.ConversationID](p.Subagents),
		Residue: wire.Each(p.Residue, func(r *pb.Residue) sdk.Residue {
			return sdk.Residue{Path: r.Path, Reason: r.Reason}
		}),
		Shared: p.Shared,
		Copies: wire.Each(p.Copies, func(c *pb.Copy) sdk.Copy {
			return sdk.Copy{ID: sdk.ConversationID(c.Id), Path: c.Path, Dependent: c.Dependent}
		}),
	}
}

func decodeUsage(u *pb.UsageReport) sdk.Usage {
	return sdk.Usage{
		InputTokens:      u.InputTokens,
		OutputTokens:     u.OutputTokens,
		CacheReadTokens:  u.CacheReadTokens,
		CacheWriteTokens: u.CacheWriteTokens,
		LastReply:        u.LastReply,
	}
}
