package client

import (
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/internal/pb"
	"mam.local/mam/sdk/internal/wire"
)

func encodeHome(h sdk.Home) *pb.Home {
	return &pb.Home{
		Roots: wire.Entries(h.Roots, func(name sdk.RootName, path string) (string, string) {
			return string(name), path
		}),
		Vars:    h.Vars,
		Options: h.Options,
	}
}

func encodeLaunch(home sdk.Home, r sdk.LaunchRequest) *pb.LaunchRequest {
	return &pb.LaunchRequest{
		Home:         encodeHome(home),
		Session:      r.Session,
		Folder:       r.Folder,
		Mailboxes:    r.Mailboxes,
		Conversation: string(r.Conversation),
		Resume:       r.Resume,
		Permissions:  wire.Enum[pb.Permissions](r.Permissions),
		Model:        r.Model,
		Args:         r.Args,
		Mam:          r.Mam,
		MamCommand:   r.MamCommand,
		FilesFolder:  r.FilesFolder,
		Hook:         &pb.Hook{Tell: r.Hook.Tell, Ask: r.Hook.Ask},
		Mcp: wire.Each(r.MCP, func(m sdk.MCPServer) *pb.MCPServer {
			return &pb.MCPServer{Name: m.Name, Argv: m.Argv, Env: m.Env}
		}),
	}
}

func encodePanes(home sdk.Home, panes []sdk.Pane) *pb.PanesRequest {
	return &pb.PanesRequest{Home: encodeHome(home), Panes: wire.Each(panes, encodePane)}
}

func encodePane(p sdk.Pane) *pb.Pane {
	return &pb.Pane{
		Screen:       p.Screen,
		Title:        p.Title,
		Folder:       p.Folder,
		Processes:    wire.Each(p.Processes, encodeProcess),
		Conversation: string(p.Conversation),
		Earlier:      wire.Strings[string](p.Earlier),
		Pointers:     p.Pointers,
		Signals: wire.Each(p.Signals, func(s sdk.Signal) *pb.Signal {
			return &pb.Signal{Id: int64(s.ID), At: wire.Timestamp(s.At), Payload: s.Payload, Waiting: s.Waiting}
		}),
	}
}

func encodeProcess(p sdk.Process) *pb.Process {
	return &pb.Process{
		Pid:        int64(p.PID),
		Parent:     int64(p.Parent),
		Started:    wire.Timestamp(p.Started),
		Argv:       p.Argv,
		Folder:     p.Folder,
		Terminal:   p.Terminal,
		OpenFiles:  p.OpenFiles,
		FilesKnown: p.FilesKnown,
		Caller:     p.Caller,
	}
}

func encodeConversationRequest(home sdk.Home, r sdk.ConversationRequest) *pb.ConversationRequest {
	return &pb.ConversationRequest{
		Home:      encodeHome(home),
		Id:        string(r.ID),
		Processes: wire.Each(r.Processes, encodeProcess),
		Held: wire.Entries(r.Held, func(pid int, id sdk.ConversationID) (int64, string) {
			return int64(pid), string(id)
		}),

		AssumeFree: r.AssumeFree,
	}
}
