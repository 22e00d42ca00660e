package web

import (
	"cmp"
	"strings"

	"github.com/a-h/templ"

	"taskhelix/messages"
)

const (
	threadsPerPage  = 10
	guidancePerPage = 5
	defaultIntent   = "Continue the work"
)

type threadsView struct {
	threads  *messages.ThreadList
	guidance *messages.Log
	prompt   string
	problem  string // why there is no prompt
}

func showThreads(v *visit) (view, error) {
	threads, err := ask(v, messages.ListThreads{Target: v.target, Page: v.pageAt("threads", threadsPerPage)})
	if err != nil {
		return view{}, err
	}
	guidance, err := ask(v, messages.ListLog{Target: v.target, Page: v.pageAt("guidance", guidancePerPage), Guidance: true})
	if err != nil {
		return view{}, err
	}
	shown := threadsView{threads: threads, guidance: guidance}
	preview, err := ask(v, messages.PreviewPrompt{
		Target: v.target, Intent: cmp.Or(strings.TrimSpace(v.query.Get("intent")), defaultIntent), Task: strings.TrimSpace(v.query.Get("for")),
	})
	if err != nil {
		shown.problem = messages.AsError(err).Message
	} else {
		shown.prompt = preview.Prompt
	}
	return view{tab: threadsTab, body: threadsPage(v, shown)}, nil
}

func showReport(v *visit) (templ.Component, error) {
	found, err := ask(v, messages.ListMemories{Target: v.target, Name: v.query.Get("thread")})
	if err != nil {
		return nil, err
	}
	if len(found.Memories) == 0 {
		return nil, messages.NotFound.Errorf("There is no such thread. Choose one from the list.")
	}
	return reportDrawer(v, &found.Memories[0]), nil
}

func writeGuidance(v *visit) (outcome, error) {
	_, err := act(v, "write-guidance", messages.WriteLog{Target: v.target, Kind: messages.LogGuidance, Message: v.field("guidance")})
	return outcome{news: "Guidance kept. It enters every later brief and prompt."}, err
}

func resumeProject(v *visit) (outcome, error) {
	standing, err := act(v, "resume-project", messages.ResumeProject{Target: v.target, Guidance: v.field("guidance")})
	if err != nil {
		return outcome{}, err
	}
	return outcome{news: "Resumed: " + several(standing.Cleared, "signal") + " cleared, " + several(standing.Moved.Total, "task") + " back to pending."}, nil
}
