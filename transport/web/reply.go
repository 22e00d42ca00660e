package web

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/a-h/templ"

	"taskhelix/messages"
)

// maxFormBytes leaves room for a plan of the greatest size and the fields beside it.
const maxFormBytes = messages.MaxRequestBytes + 64<<10

// An outcome is what a form gets back: news of a change, or else a preview to show inside it.
type outcome struct {
	news    string
	next    string // the page to go to, if not the one that the form would choose
	preview templ.Component
}

// action serves a form.
func (d *dashboard) action(do func(*visit) (outcome, error)) http.Handler {
	return d.admitting(func(w http.ResponseWriter, v *visit) error {
		leave, err := v.takeRoom()
		if err != nil {
			return err
		}
		defer leave()
		if err := readForm(w, v.request, maxFormBytes); err != nil {
			return err
		}
		done, err := do(v)
		if err != nil {
			return err
		}
		if done.preview != nil {
			render(w, v.request, http.StatusOK, done.preview)
			return nil
		}
		event, err := json.Marshal(map[string]map[string]string{"saved": {"next": done.next}})
		if err != nil {
			return err
		}
		w.Header().Set("HX-Trigger", string(event))
		w.Header().Set("HX-Retarget", "#toast")
		render(w, v.request, http.StatusOK, news(done.news))
		return nil
	})
}

// takeRoom reserves memory for the form. One that is too large needs none, as it is refused unread.
func (v *visit) takeRoom() (leave func(), err error) {
	size := v.request.ContentLength
	if v.Admit == nil || size > maxFormBytes {
		return func() {}, nil
	}
	if size < 0 {
		size = maxFormBytes
	}
	return v.Admit(v.caller.Key, size)
}

// readForm parses a body of at most limit bytes, all in memory.
func readForm(w http.ResponseWriter, r *http.Request, limit int64) error {
	tooLarge := messages.TooLarge.Errorf("The form is over the limit of %s bytes. Send less at a time.", count(int(limit)))
	if r.ContentLength > limit {
		return tooLarge
	}
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(limit)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return messages.Invalid.Errorf("The form could not be read (%v). Reload the page, and try again.", err)
	}
	return nil
}

// fromScript reports whether the answer goes into a page that is already open.
func fromScript(r *http.Request) bool { return r.Header.Get("HX-Request") != "" }

func render(w http.ResponseWriter, r *http.Request, code int, content templ.Component) {
	templ.Handler(content, templ.WithStatus(code)).ServeHTTP(w, r)
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	if messages.Busy.Is(err) {
		w.Header().Set("Retry-After", "1")
	}
	render(w, r, statusOf(err), refusal(messages.AsError(err).Message))
}

func statusOf(err error) int {
	switch messages.AsError(err).Code {
	case messages.Invalid:
		return http.StatusUnprocessableEntity
	case messages.NotFound:
		return http.StatusNotFound
	case messages.NotReady, messages.Conflict:
		return http.StatusConflict
	case messages.Forbidden:
		return http.StatusForbidden
	case messages.TooLarge:
		return http.StatusRequestEntityTooLarge
	case messages.Busy:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
