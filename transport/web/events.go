package web

import (
	"io"
	"net/http"
	"time"

	"taskhelix/messages"
)

const (
	// eventGap folds a busy swarm's changes into about three events a second.
	eventGap = 300 * time.Millisecond
	// heartbeatSeconds keeps proxies from closing a quiet stream.
	heartbeatSeconds = 15
	sendTimeout      = 10 * time.Second

	changeEvent = "data: changed\n\n"
	heartbeat   = ":\n\n"
)

// streamEvents tells a browser when to fetch its page again. Events carry no data, and the
// engine holds only a cursor's worth for each stream, so a slow browser holds up nobody.
func (d *dashboard) streamEvents(w http.ResponseWriter, r *http.Request) {
	caller, err := d.identify(r)
	if err != nil {
		turnAway(w, r, err)
		return
	}
	watch := messages.Watch{Project: r.URL.Query().Get("project"), Limit: 1}
	feed, err := messages.Ask(r.Context(), d.Asker, caller, watch)
	if err != nil {
		refuse(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")

	// The first event covers whatever happened between the page and its stream.
	for event := "retry: 1000\n" + changeEvent; send(w, event) == nil; {
		select {
		case <-r.Context().Done():
			return
		case <-time.After(eventGap):
		}
		watch.Cursor, watch.WaitSeconds = feed.Cursor, heartbeatSeconds
		if feed, err = messages.Ask(r.Context(), d.Asker, caller, watch); err != nil {
			return
		}
		if caller, err = d.identify(r); err != nil {
			return
		}
		event = heartbeat
		if feed.Gap || len(feed.Changed)+len(feed.Activity) > 0 {
			event = changeEvent
		}
	}
}

func send(w http.ResponseWriter, event string) error {
	control := http.NewResponseController(w)
	// The deadline covers only the write: over HTTP/2, one left standing would end a quiet stream.
	_ = control.SetWriteDeadline(time.Now().Add(sendTimeout))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	if _, err := io.WriteString(w, event); err != nil {
		return err
	}
	return control.Flush()
}
