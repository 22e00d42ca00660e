package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"log/slog"
	"strconv"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"taskhelix/messages"
)

const projectsURI = "taskhelix://projects/"

func (s *Server) addResources() {
	s.addResource("status", "Project status", "Progress, claims, ready tasks and stuck signals.", "text/plain", s.config.Tools.Status)
	s.addResource("prd", "Project PRD", "The plan that the project was last started or merged from.", "text/markdown",
		func(ctx context.Context, caller messages.Caller, project string) (string, error) {
			prd, err := messages.Ask(ctx, s.config.Asker, caller, messages.GetPRD{Target: messages.Target{Project: project}})
			if err != nil {
				return "", err
			}
			return cmp.Or(prd.Text, "This project has no PRD: its tasks were added one by one."), nil
		})
}

func (s *Server) addResource(leaf, name, description, mimeType string, read func(context.Context, messages.Caller, string) (string, error)) {
	template := mcp.NewResourceTemplate(projectsURI+"{+project_id}/"+leaf, name, mcp.WithTemplateDescription(description), mcp.WithTemplateMIMEType(mimeType))
	s.core.AddResourceTemplate(template, func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		x, uri := exchangeOf(ctx), request.Params.URI
		x.identify(ctx)
		text, err := "", messages.NotFound.Errorf("The URI names no project. Take one from resources/list.")
		if project := template.URITemplate.Match(uri).Get("project_id").String(); project != "" {
			text, err = read(ctx, x.namedCaller(), project)
		}
		if err != nil {
			return nil, server.NewHandlerError(resourceError{messages.AsError(err), uri, x.modern})
		}
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: mimeType, Text: text}}, nil
	})
}

type resourceError struct {
	refusal *messages.Error
	uri     string
	modern  bool
}

func (e resourceError) Error() string { return e.refusal.Error() }

func (e resourceError) JSONRPCError() mcp.JSONRPCError {
	code := mcp.INTERNAL_ERROR
	switch missing := e.refusal.Code == messages.NotFound; {
	case missing && !e.modern:
		code = mcp.RESOURCE_NOT_FOUND
	case missing || e.refusal.Code == messages.Invalid:
		code = mcp.INVALID_PARAMS
	}
	return mcp.NewJSONRPCError(mcp.RequestId{}, code, e.Error(), map[string]string{"uri": e.uri})
}

// listResources fills mcp-go's empty list with a page of the projects that the caller may see.
func (s *Server) listResources(ctx context.Context, _ any, request *mcp.ListResourcesRequest, result *mcp.ListResourcesResult) {
	page := messages.Page{Limit: messages.MaxLimit}
	if cursor, err := base64.StdEncoding.DecodeString(string(request.Params.Cursor)); err == nil {
		page.Offset, _ = strconv.Atoi(string(cursor)) // no cursor is the first page
	}
	list, err := messages.Ask(ctx, s.config.Asker, exchangeOf(ctx).namedCaller(), messages.ListProjects{Page: page})
	if err != nil {
		slog.Warn("The projects could not be listed as resources", "error", err)
		return
	}
	for _, project := range list.Projects {
		uri := projectsURI + project.ID
		result.Resources = append(result.Resources, mcp.NewResource(uri+"/status", project.Name+": status", mcp.WithMIMEType("text/plain")))
		if !project.Backlog {
			result.Resources = append(result.Resources, mcp.NewResource(uri+"/prd", project.Name+": PRD", mcp.WithMIMEType("text/markdown")))
		}
	}
	if next := list.Offset + len(list.Projects); next < list.Total {
		result.NextCursor = mcp.Cursor(base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(next))))
	}
}
