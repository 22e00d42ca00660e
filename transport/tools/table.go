package tools

import (
	"slices"
	"strings"

	"taskhelix/messages"
)

// A Tool is one row of the table.
type Tool struct {
	Name string
	// Description is what every model reads in tools/list, so each byte counts.
	Description string
	Effect      Effect

	manual string // what docs/tools.md adds to the description
	params []param
	handle func(*call) error
	free   bool // never charged to a budget

	accepted *paramSet // params, and those that the tool shares with others
}

// An Effect is the most that a tool can do to what is stored.
type Effect int

// The effects.
const (
	Reads      Effect = iota
	Adds              // new records, and moves through a lifecycle
	Overwrites        // may replace or withdraw what someone else wrote
)

var table = []*Tool{
	projectStart, projectStatus, projectList, projectMerge, projectStuck, projectLog, projectLogs,
	taskPick, taskComplete, taskFail, taskAdd, taskUpdate,
	threadStart, threadReport,
	taskWrite, taskRead, taskDelete, claimManage, handoffWrite, handoffRead, memoryWrite, memoryRead,
	budgetSet, budgetStatus,
}

var workerTools = []*Tool{taskPick, taskComplete, taskFail, taskAdd, taskRead, projectLog, threadStart, threadReport}

var byName = map[string]*Tool{}

func init() {
	for _, tool := range table {
		params := slices.Clone(tool.params)
		if tool.onBacklog() {
			params = append(params, backlogScope...)
		}
		for _, shared := range everyTool {
			if !slices.ContainsFunc(params, func(p param) bool { return p.name == shared.name }) {
				params = append(params, shared)
			}
		}
		tool.accepted = newParamSet(params...)
		byName[tool.Name] = tool
	}
}

// onBacklog reports whether the tool is of the hyphen-case family, whose default project is the backlog.
func (t *Tool) onBacklog() bool { return strings.Contains(t.Name, "-") }

func names(tools []*Tool) []string {
	all := make([]string, len(tools))
	for i, tool := range tools {
		all[i] = tool.Name
	}
	return all
}

// profile returns, in the table's order, the tools that a setting of TASKHELIX_TOOLS lists.
func profile(setting string) ([]*Tool, error) {
	var chosen []*Tool
	for name := range strings.SplitSeq(strings.ToLower(setting), ",") {
		switch name = strings.TrimSpace(name); {
		case name == "":
		case name == "all":
			chosen = append(chosen, table...)
		case name == "worker":
			chosen = append(chosen, workerTools...)
		case byName[name] != nil:
			chosen = append(chosen, byName[name])
		default:
			return nil, messages.Invalid.Errorf("TASKHELIX_TOOLS names %q, which is no tool. Use all, worker, or some of these, separated by commas: %s.",
				name, strings.Join(names(table), ", "))
		}
	}
	if len(chosen) == 0 {
		return table, nil
	}
	return slices.DeleteFunc(slices.Clone(table), func(t *Tool) bool { return !slices.Contains(chosen, t) }), nil
}

// Instructions teach the work loop to every model that connects.
const Instructions = `taskhelix coordinates coding agents on shared plans and backlogs.

Work loop:
1. task_pick claims the best ready task and replies with a brief and a Claim token. With wait_seconds (up to 50) it waits for one: don't poll.
2. Do that task only. Add work that you discover with task_add.
3. task_complete with the claim and evidence of what you checked; next: true also picks your next task. If you can't finish, task_fail with the reason.
4. On "Nothing ready": "wait" means pick again with wait_seconds; "needs a person" means stop and tell the user; "all done" means stop.

Give each agent and subagent its own agent name, in every call. A claim lasts an hour; any write that names the task, such as project_log, renews it. If you lost your token, task_pick with resume: true. Act on "Notice:" lines.

To delegate, thread_start returns a prompt that holds the project's context; the subagent ends with thread_report.

project_start turns a PRD or task list into a project; project_merge closes it. The hyphen-case tools keep the repository's backlog, and work on any project by project_id. Without project_id, the project comes from a task's id or from your workspace. Task codes (T01) work as ids. Empty values change nothing. json: true gives JSON.`
