package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"mam.local/mam/sdk/internal/pb"
	"mam.local/mam/sdk/internal/wire"
	"mam.local/mam/sdk/sandbox"
)

const maxReply = 8 << 20

// process is one run of a plugin.
type process struct {
	// world is the survey that was taken before it started.
	world string
	uses  atomic.Int64

	// life ends, with the reason as its cause, when the process has died or must die.
	life context.Context
	kill context.CancelCauseFunc
	// ready is closed once rpc and level are set, and gone once nothing is left.
	ready, gone chan struct{}
	rpc         pb.AdapterClient
	level       sandbox.Level
}

func start(config Config, world string) *process {
	p := &process{world: world, ready: make(chan struct{}), gone: make(chan struct{})}
	p.life, p.kill = context.WithCancelCause(context.Background())
	go p.run(config)
	return p
}

func (p *process) run(config Config) {
	defer close(p.gone)
	r := newRunner(p.life, p.kill, config)
	defer r.close()
	limit := time.AfterFunc(config.Timeout, func() {
		p.kill(fmt.Errorf("did not start in %s: %w", config.Timeout, context.DeadlineExceeded))
	})
	conn, err := p.connect(r)
	limit.Stop()
	if err != nil {
		p.kill(errors.New(quotable(err.Error()))) // It may quote the plugin.
		return
	}
	defer conn.Close()
	p.rpc, p.level = pb.NewAdapterClient(conn), r.child.Level
	config.Log.Debug("started", "pid", r.child.PID(), "sandbox", p.level.String())
	close(p.ready)
	<-p.life.Done()
}

func (p *process) connect(r *runner) (*grpc.ClientConn, error) {
	dir, err := makeSocketDir()
	if err != nil {
		return nil, err
	}
	// The connection outlives its socket's name. Without the folder the plugin can
	// write nowhere, nobody else can connect, and a killed host leaves nothing.
	defer os.RemoveAll(dir)
	r.socketDir = dir

	protocol, err := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  wire.Handshake,
		VersionedPlugins: wire.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		RunnerFunc:       r.prepare,
		SkipHostEnv:      true,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: dir},
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       r.output.stream(),
		SyncStderr:       r.output.stream(),
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReply)),
			grpc.WithIdleTimeout(0), // There is no socket to dial again.
			grpc.WithStreamInterceptor(onlyOutput),
		},
	}).Client()
	if err != nil {
		return nil, err
	}
	return protocol.(*plugin.GRPCClient).Conn, nil
}

// onlyOutput refuses go-plugin's broker stream, on which a plugin could make the host keep things without limit.
func onlyOutput(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string,
	open grpc.Streamer, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	if desc.ClientStreams {
		return nil, status.Error(codes.Unimplemented, "mam takes no calls from plugins")
	}
	return open(ctx, desc, conn, method, options...)
}

// environment is all that a plugin learns from the host's own: the time zone,
// in which agents print the end of a usage limit.
func environment(log hclog.Logger) []string {
	level := log.GetLevel()
	if level == hclog.NoLevel {
		level = hclog.Off
	}
	env := []string{wire.EnvHostPID + "=" + strconv.Itoa(os.Getpid()), wire.EnvLogLevel + "=" + level.String()}
	if zone, set := os.LookupEnv("TZ"); set {
		env = append(env, "TZ="+zone)
	}
	return env
}

func (p *process) await(ctx context.Context) error {
	select {
	case <-p.ready:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.life.Done():
	}
	select {
	case <-p.ready: // It died after its start, and the call will say so.
		return nil
	default:
		return context.Cause(p.life)
	}
}

// explain prefers the reason for a process's death, which follows its symptom by a moment.
func explain(life context.Context, symptom error) error {
	select {
	case <-life.Done():
		return context.Cause(life)
	case <-time.After(time.Second):
		return symptom
	}
}

// end kills the process and waits for that, within a bound.
func (p *process) end(reason error) {
	p.kill(reason)
	select {
	case <-p.gone:
	case <-time.After(2 * time.Second):
	}
}
