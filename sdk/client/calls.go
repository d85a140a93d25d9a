package client

import (
	"context"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/internal/pb"
	"mam.local/mam/sdk/internal/wire"
)

// Describe implements [sdk.Adapter].
func (c *Client) Describe(ctx context.Context) (sdk.Description, error) {
	return ask(ctx, c, "describe", c.config.Timeout, pb.AdapterClient.Describe, &pb.DescribeRequest{},
		func(r *pb.Description) (sdk.Description, error) {
			d := decodeDescription(r)
			return d, checkDescription(d, c.name)
		})
}

// Launch implements [sdk.Adapter].
func (c *Client) Launch(ctx context.Context, home sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	return ask(ctx, c, "launch", c.config.Timeout, pb.AdapterClient.Launch, encodeLaunch(home, req),
		func(r *pb.LaunchPlan) (sdk.LaunchPlan, error) {
			plan := decodeLaunchPlan(r)
			return plan, checkLaunchPlan(plan)
		})
}

// Observe implements [sdk.Adapter].
func (c *Client) Observe(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	return ask(ctx, c, "observe", c.config.Timeout, pb.AdapterClient.Observe, encodePanes(home, panes),
		func(r *pb.Observations) ([]sdk.Observation, error) {
			return wire.Each(r.Observations, decodeObservation), checkBatch(len(r.Observations), len(panes))
		})
}

// Discover implements [sdk.Adapter].
func (c *Client) Discover(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	return ask(ctx, c, "discover", c.config.Timeout, pb.AdapterClient.Discover, encodePanes(home, panes),
		func(r *pb.Discoveries) ([]sdk.Discovery, error) {
			return wire.Each(r.Discoveries, decodeDiscovery), checkBatch(len(r.Discoveries), len(panes))
		})
}

// List implements [sdk.Adapter].
func (c *Client) List(ctx context.Context, home sdk.Home, folder string) ([]sdk.Conversation, error) {
	req := &pb.ListRequest{Home: encodeHome(home), Folder: folder}
	return ask(ctx, c, "list", searchFactor*c.config.Timeout, pb.AdapterClient.List, req,
		func(r *pb.Conversations) ([]sdk.Conversation, error) {
			return wire.Each(r.Conversations, decodeConversation), nil
		})
}

// Verify implements [sdk.Adapter].
func (c *Client) Verify(ctx context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	request := &pb.VerifyRequest{Home: encodeHome(home), Id: string(req.ID), Folder: req.Folder}
	return ask(ctx, c, "verify", c.config.Timeout, pb.AdapterClient.Verify, request,
		func(r *pb.Verification) (sdk.Verification, error) { return decodeVerification(r), nil })
}

// InUse implements [sdk.Adapter]. With an error, the answer is [sdk.Unknown].
func (c *Client) InUse(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	use, err := ask(ctx, c, "in-use", c.config.Timeout, pb.AdapterClient.InUse, encodeConversationRequest(home, req),
		func(r *pb.Use) (sdk.Use, error) { return decodeUse(r), nil })
	if err != nil {
		use.InUse = sdk.Unknown
	}
	return use, err
}

// Purge implements [sdk.Adapter].
func (c *Client) Purge(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	return ask(ctx, c, "purge", searchFactor*c.config.Timeout, pb.AdapterClient.Purge,
		encodeConversationRequest(home, req),
		func(r *pb.PurgePlan) (sdk.PurgePlan, error) {
			plan := decodePurgePlan(r)
			return plan, checkPurgePlan(plan, home)
		})
}

// Usage implements [sdk.Adapter].
func (c *Client) Usage(ctx context.Context, home sdk.Home, id sdk.ConversationID) (sdk.Usage, error) {
	req := &pb.UsageRequest{Home: encodeHome(home), Id: string(id)}
	return ask(ctx, c, "usage", c.config.Timeout, pb.AdapterClient.Usage, req,
		func(r *pb.UsageReport) (sdk.Usage, error) { return decodeUsage(r), nil })
}

// Answer implements [sdk.Answerer].
func (c *Client) Answer(ctx context.Context, home sdk.Home, req sdk.AnswerRequest) (sdk.AnswerPlan, error) {
	request := &pb.AnswerRequest{Home: encodeHome(home), Pane: encodePane(req.Pane), Answer: req.Answer}
	return ask(ctx, c, "answer", c.config.Timeout, pb.AdapterClient.Answer, request,
		func(r *pb.AnswerPlan) (sdk.AnswerPlan, error) {
			plan := sdk.AnswerPlan{Reply: r.Reply, Keys: wire.Each(r.Keys, decodeStroke)}
			return plan, checkAnswerPlan(plan)
		})
}
