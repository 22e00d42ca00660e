package main

import (
	"time"

	"taskhelix/messages"
	"taskhelix/transport/mcp"
	"taskhelix/transport/tools"
)

func (a *app) toolConfig(asker messages.Asker) tools.Config {
	return tools.Config{Asker: asker, RootKeyHash: a.withKey(messages.Caller{}).KeyHash}
}

func (a *app) mcpServer(observe func(tool, outcome string, took time.Duration)) (*mcp.Server, error) {
	config := a.toolConfig(a.node)
	config.Profile, config.Observe = a.tools, observe
	set, err := tools.New(config)
	if err != nil {
		return nil, err
	}
	return mcp.New(mcp.Config{Tools: set, Asker: a.node, Version: version()}), nil
}
