package web

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"taskhelix/internal/plan"
	"taskhelix/messages"
)

const previewRows = 50

// extensions has the export formats whose files do not end in their name.
var extensions = map[string]string{"markdown": "md", "mermaid": "mmd"}

func showImport(v *visit) (view, error) {
	if !v.canWrite {
		return view{}, messages.Forbidden.Errorf("Your key is read-only. Sign in with another to import a plan.")
	}
	return view{tab: importTab, body: importPage(v)}, nil
}

// importPlan previews a plan, and keeps it once the form comes back confirmed.
func importPlan(v *visit) (outcome, error) {
	read, err := readPlan(v)
	if err != nil {
		return outcome{}, err
	}
	request := messages.StartProject{Target: v.target, Plan: read, Name: v.field("name"), DryRun: v.field("confirm") == ""}
	switch repo := v.field("repo"); {
	case v.field("into") != "backlog":
		request.Repo = repo
	case repo == "":
		return outcome{}, messages.Invalid.Errorf("A backlog belongs to a repository. Name one as owner/repo.")
	default:
		request.Project = repo
	}
	if request.DryRun {
		started, err := ask(v, request)
		return outcome{preview: importPreview(&read, started)}, err
	}
	started, err := act(v, "import-plan", request)
	if err != nil {
		return outcome{}, err
	}
	return outcome{news: "Imported " + several(started.Added, "task") + ".", next: projectPath(started.Project.ID) + boardTab.path}, nil
}

func readPlan(v *visit) (messages.Plan, error) {
	options := plan.Options{Format: v.field("format"), Order: messages.Order(v.field("order"))}
	content := []byte(v.request.PostFormValue("text"))
	pasted := len(bytes.TrimSpace(content)) > 0
	file, header, err := v.request.FormFile("file")
	switch {
	case err != nil && !pasted:
		return messages.Plan{}, messages.Invalid.Errorf("There is no plan to read. Choose a file, or paste one.")
	case err == nil && pasted:
		return messages.Plan{}, messages.Invalid.Errorf("There is both a file and pasted text. Keep one of them.")
	case err == nil:
		defer file.Close()
		options.Filename = header.Filename
		if content, err = io.ReadAll(file); err != nil {
			return messages.Plan{}, err
		}
	}
	return plan.Read(content, options)
}

// prerequisites names what a task of a plan depends on, which has no ids yet.
func prerequisites(p *messages.Plan, task *messages.PlanTask) string {
	const shown = 5
	var names []string
	for _, position := range task.DependsOn[:min(len(task.DependsOn), shown)] {
		other := &p.Tasks[position-1]
		names = append(names, cmp.Or(other.Code, other.Title))
	}
	if more := len(task.DependsOn) - shown; more > 0 {
		names = append(names, strconv.Itoa(more)+" more")
	}
	return strings.Join(names, ", ")
}

func exportPlan(w http.ResponseWriter, v *visit) error {
	exported, err := ask(v, messages.ExportProject{Target: v.target})
	if err != nil {
		return err
	}
	// The file is made whole first, so that a failure cannot pass for a short download.
	var file bytes.Buffer
	format := cmp.Or(v.query.Get("format"), "json")
	if err := plan.Write(&file, exported.Plan, format); err != nil {
		return err
	}
	name := strings.ReplaceAll(exported.Project.Name, "/", "-") + "." + cmp.Or(extensions[format], format)
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.Itoa(file.Len()))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = file.WriteTo(w) // only the browser can have gone
	return nil
}
