// Package wire holds what both ends of a plugin's connection must agree on:
// the handshake, and how plain values are spelt in protobuf.
package wire

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"mam.local/mam/sdk/internal/pb"
)

// Version is the protocol version. Only a change that an older peer would
// misread raises it.
const Version = 1

// The variables that the host sets for a plugin, besides go-plugin's own.
const (
	EnvHostPID  = "MAM_HOST_PID"
	EnvLogLevel = "MAM_PLUGIN_LOG"
)

// Handshake tells a plugin that mam started it. It is not a secret.
var Handshake = plugin.HandshakeConfig{MagicCookieKey: "MAM_PLUGIN", MagicCookieValue: "adapter"}

// Plugins is go-plugin's table of what each version offers. The host passes a nil server.
func Plugins(server pb.AdapterServer) map[int]plugin.PluginSet {
	return map[int]plugin.PluginSet{Version: {"adapter": &service{server: server}}}
}

type service struct {
	plugin.NetRPCUnsupportedPlugin
	server pb.AdapterServer
}

func (s *service) GRPCServer(_ *plugin.GRPCBroker, g *grpc.Server) error {
	pb.RegisterAdapterServer(g, s.server)
	return nil
}

func (*service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pb.NewAdapterClient(conn), nil
}
