package web

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"taskhelix/messages"
)

const entriesPerPage = 20

func showActivity(v *visit) (view, error) {
	feed, err := ask(v, messages.Watch{Project: v.target.Project, Limit: messages.MaxLimit})
	if err != nil {
		return view{}, err
	}
	var log *messages.Log
	if v.status != nil {
		if log, err = ask(v, messages.ListLog{Target: v.target, Page: v.pageAt("log", entriesPerPage)}); err != nil {
			return view{}, err
		}
	}
	return view{tab: activityTab, body: activityPage(v, feed.Activity, log)}, nil
}

// subjectLink opens the task or thread that a call was about; it is empty for anything else.
func subjectLink(v *visit, call *messages.Activity) string {
	project, drawer := messages.ProjectOf(call.Subject), "task"
	if strings.HasPrefix(call.Subject, messages.ThreadPrefix) {
		drawer = "thread"
	} else if !strings.HasPrefix(call.Subject, messages.TaskPrefix) {
		return ""
	}
	switch project {
	case "":
		return ""
	case v.target.Project:
		return v.withDrawer(drawer, call.Subject)
	}
	return projectPath(project) + activityTab.path + "?" + url.Values{drawer: {call.Subject}}.Encode()
}

// shortID drops the project's letters from an id: "thread 0002".
func shortID(id string) string {
	if messages.ProjectOf(id) == "" {
		return id
	}
	kind, rest, _ := strings.Cut(id, "_")
	return kind + " " + rest[messages.ProjectLetters+1:]
}

func subjectName(call *messages.Activity) string { return cmp.Or(call.Code, shortID(call.Subject)) }

func took(call *messages.Activity) string {
	if call.Micros >= 1e6 {
		return fmt.Sprintf("%.1f s", float64(call.Micros)/1e6)
	}
	return fmt.Sprintf("%.1f ms", float64(call.Micros)/1e3)
}
