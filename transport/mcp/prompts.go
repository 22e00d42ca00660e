package mcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

const planPrompt = `Plan this work as a PRD, and start it as a taskhelix project.

%s

1. Read enough of the repository to know what exists already. Ask me about anything that would change the plan.
2. Write the PRD in markdown: a title, a paragraph on the goal, then the tasks in this form:

   - [ ] Create the orders table
     > Columns, indexes and a migration. Done when the migration runs on an empty database.
   - [ ] Serve GET /orders
     > Paged, newest first. Done when the handler's tests pass.
     > Depends on: Create the orders table

   Make each task small enough for one agent in one sitting, give it a title of its own, and say how to tell that it is done.
   Declare only real dependencies: tasks with none run in parallel. Indent a checkbox to make a subtask.
3. Show me the PRD. Once I agree, call project_start with it, and tell me the project's id and any warnings.`

const workPrompt = `You are one of several agents working on %s through taskhelix. %s

Repeat:
1. Call task_pick with wait_seconds: 50. Keep the Claim token, and read the brief: it has what earlier tasks delivered.
2. Do that task and nothing else, since other agents are changing other files. Add work that you discover with task_add.
   On a long task, note your progress with project_log and the task_id, which also renews your claim.
3. Check your work. Then call task_complete with the claim, evidence that the next agent can rely on, the changed_files, and next: true to get your next task.
   If you cannot finish, call task_fail with what you tried.

Act on any line that starts with "Notice:". When the reply is "Nothing ready":
- "wait": call task_pick again.
- "needs a person": stop, and tell me why.
- "all done": stop, and sum up what you did.`

func (s *Server) addPrompts() {
	s.addPrompt(mcp.NewPrompt("plan_prd",
		mcp.WithPromptDescription("Write a PRD with small, dependent tasks, and start it as a project."),
		mcp.WithArgument("goal", mcp.ArgumentDescription("What is to be built")),
	), func(arguments map[string]string) string {
		return fmt.Sprintf(planPrompt, sentence("The goal: %s", arguments["goal"], "Take the goal from our conversation, or ask me for it."))
	})
	s.addPrompt(mcp.NewPrompt("work_project",
		mcp.WithPromptDescription("Work through a project's tasks as one of several agents."),
		mcp.WithArgument("project_id", mcp.ArgumentDescription("A proj_ id or owner/repo; by default, this repository's project")),
		mcp.WithArgument("agent", mcp.ArgumentDescription("A name that no other agent uses")),
	), func(arguments map[string]string) string {
		return fmt.Sprintf(workPrompt,
			sentence("the project %q (give it as project_id)", arguments["project_id"], "this repository's project"),
			sentence("Give agent: %q in every call.", arguments["agent"], "Make up a name that no other agent would choose, and give it as agent in every call."))
	})
}

func (s *Server) addPrompt(prompt mcp.Prompt, text func(arguments map[string]string) string) {
	s.core.AddPrompt(prompt, func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		said := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text(request.Params.Arguments)))
		return mcp.NewGetPromptResult(prompt.Description, []mcp.PromptMessage{said}), nil
	})
}

func sentence(format, value, otherwise string) string {
	if value = strings.TrimSpace(value); value == "" {
		return otherwise
	}
	return fmt.Sprintf(format, value)
}
