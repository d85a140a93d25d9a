// The tag noserve is for a program that needs the SDK's types and is no plugin: it starts faster without gRPC.
//go:build !noserve

package sdk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"mam.local/mam/sdk/internal/wire"
)

// A request may hold every process's command line.
const maxRequest = 256 << 20

// The logger is made before go-plugin swaps os.Stderr for a pipe of its own.
var logger = hclog.New(&hclog.LoggerOptions{
	Level:       hclog.LevelFromString(os.Getenv(wire.EnvLogLevel)),
	Output:      os.Stderr,
	JSONFormat:  true,
	DisableTime: true,
})

// Logger returns a logger whose lines reach mam's log, under the plugin's name.
func Logger() hclog.Logger { return logger }

// Serve answers mam's calls with the adapter, and is all that a plugin's main
// has to do. The process ends when mam has finished with it, or has gone.
func Serve(adapter Adapter) {
	if os.Getenv(wire.Handshake.MagicCookieKey) != wire.Handshake.MagicCookieValue {
		fmt.Fprintf(os.Stderr, "%s is an agent adapter for mam (protocol %d), which starts it when it is needed.\n"+
			"Run \"mam plugin list\" to see the adapters that mam has found.\n",
			filepath.Base(os.Args[0]), wire.Version)
		os.Exit(1)
	}
	go leaveWithHost()
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig:  wire.Handshake,
		VersionedPlugins: wire.Plugins(server{adapter: adapter}),
		Logger:           logger,
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(maxRequest), grpc.UnaryInterceptor(answer))...)
		},
	})
}

// leaveWithHost stands in for the parent-death signal that macOS lacks. The pid
// comes from the host, which may have died before this process could look.
func leaveWithHost() {
	host, err := strconv.Atoi(os.Getenv(wire.EnvHostPID))
	if err != nil {
		host = os.Getppid()
	}
	for os.Getppid() == host {
		time.Sleep(500 * time.Millisecond)
	}
	os.Exit(1)
}

// answer turns an adapter's error or panic into the failure of one call. No
// error keeps a gRPC code of its own, which the host would take for a broken connection.
func answer(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			logger.Error("panic", "call", info.FullMethod, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			reply, err = nil, status.Errorf(codes.Unknown, "panic: %v", cause)
		}
	}()
	reply, err = handle(ctx, req)
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(err, ErrUnsupported):
		return nil, status.Error(codes.Unimplemented, err.Error())
	default:
		return nil, status.Error(codes.Unknown, err.Error())
	}
}
