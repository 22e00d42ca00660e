package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"taskhelix/messages"
)

func (p project) card(code string) string { return "#card-" + p.task(code).ID }

// carry presses on a card and holds it over a column; drop lets go.
func (b tab) carry(card string, to messages.Status) (drop func()) {
	b.Helper()
	x, y := b.middle(card)
	toX, toY := b.middle("#cards-" + string(to))
	held := func(p *input.DispatchMouseEventParams) { p.Button, p.Buttons = input.MouseButtonLeft, 1 }
	b.do(chromedp.MouseEvent(chromedp.MousePressed, x, y, held, chromedp.ClickCount(1)), chromedp.MouseEvent(chromedp.MouseMoved, x+10, y+10, held))
	b.sees(".lifted", "")
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, toX, toY, held))
	b.sees("#cards-"+string(to)+" > .landing", "")
	return func() {
		b.Helper()
		b.do(chromedp.MouseEvent(chromedp.MouseReleased, toX, toY, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
}

func (b tab) seesIn(status messages.Status, title string) {
	b.Helper()
	b.sees("#cards-"+string(status), title)
}

// stopTimedRefreshes leaves the event stream as the only way for a change to arrive.
func (b tab) stopTimedRefreshes() {
	b.until(`(later => { for (let id = later(() => {}); id > 0; id--) clearTimeout(id); return window.setTimeout = (f, ms) => ms >= 5000 ? 0 : later(f, ms) })(setTimeout.bind(window))`)
}

func TestBrowserSignsInAndOut(t *testing.T) {
	p := newRig(t).shop()
	secret := p.createKey(messages.Key{Name: "lead"})
	b := p.openTab()

	b.do(chromedp.Navigate(b.origin + p.path + "/tasks"))
	b.write("[name=key]", "a guess\r")
	b.sees(".refusal", "unknown or revoked")
	b.write("[name=key]", secret+"\r")
	b.seesIn(messages.Pending, "Design the schema")
	b.until(`document.cookie === ""`)
	b.until(`[...document.querySelectorAll(".column")].filter(c => c.getBoundingClientRect().right <= 1440).length === 7`)
	b.click("form[action='/signout'] button")
	b.sees("h1", "Sign in")

	// Signed out from elsewhere, a link leads to the form.
	b.visit("/?token=" + secret)
	b.stopTimedRefreshes()
	b.until(`fetch("/signout", {method: "POST", redirect: "manual"}).then(() => document.querySelector(".project").click())`)
	b.write("[name=key]", secret+"\r")
	b.sees(".bar", "Sign out")

	b.visit("/?token=" + secret)
	b.until(`location.search === ""`)
	by(p.rig, "admin", messages.RevokeKey{Name: "lead"})
	b.sees("h1", "Sign in")
}

func TestBrowserMovesCards(t *testing.T) {
	p := newRig(t).shop()
	b := p.openTab()
	b.visit(p.path + "/tasks")

	// No gap between cards swallows a drop.
	b.until(`(([a, b]) => a.bottom === b.top)([...document.querySelectorAll("#board li")].map(card => card.getBoundingClientRect()))`)
	drop := b.carry(p.card("T03"), messages.Blocked)
	p.pick("builder", "T01")
	b.do(chromedp.Sleep(time.Second)) // long enough for a refresh to do harm, were it not held
	b.sees("#cards-blocked > .landing", "Write the manual")
	drop()
	b.sees("#toast", "Moved T03 to Blocked")
	b.seesIn(messages.InProgress, "Design the schema")
	moved := p.task("T03")
	if last := moved.Comments[len(moved.Comments)-1]; last.Agent != "dashboard" || last.PreviousStatus != messages.Pending || last.NextStatus != messages.Blocked {
		t.Errorf("the drag was recorded as %+v", last)
	}

	b.carry(p.card("T02"), messages.InProgress)()
	b.sees("#toast .refusal", "T01")
	b.seesIn(messages.Pending, "Build the checkout")
	b.until(`!document.querySelector(".drawer")`)

	b.until(`(document.activeElement.blur(), true)`)
	b.do(chromedp.KeyEvent(kb.ArrowDown + "1"))
	b.seesIn(messages.Backlog, "Build the checkout")
	b.sees(".card:focus", "Build the checkout")
	b.do(chromedp.KeyEvent(kb.ArrowRight + kb.Enter))
	b.sees(".drawer:focus h1", "Design the schema")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.sees(".card:focus", "Design the schema")
}

func TestBrowserAddsAndEditsATask(t *testing.T) {
	r := newRig(t)
	b := r.openTab()
	b.visit("/")
	b.do(chromedp.KeyEvent("n"))
	b.write("#new-task [name=repo]", "acme/shop")
	b.write("#new-task [name=title]", "Fix the login\r")
	b.seesIn(messages.Pending, "Fix the login")
	b.until(`location.pathname.endsWith("/tasks") && !document.querySelector(".drawer")`)

	p := project{rig: r, Target: messages.Target{Project: "acme/shop"}}
	b.click(".card")
	b.click("[data-key=e]")
	b.write(".drawer [name=phase]", "launch")
	p.edit("builder", messages.Edit{ID: "T01", Fields: messages.Fields{Title: "Fix the sign-in", Priority: 1}})
	b.seesIn(messages.Pending, "Fix the sign-in")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.sees(".facts", "launch")
	if task := p.task("T01"); task.Title != "Fix the sign-in" || task.Priority != 1 {
		t.Errorf("the person's edit overwrote the agent's: %+v", task.Fields)
	}

	b.click(".drawer button[value=in_progress]")
	b.sees(".facts", "Claim")
	b.until(`window.confirm = () => true`)
	b.click(".facts button")
	b.sees("#toast", "Released T01")
	b.seesIn(messages.Pending, "Fix the sign-in")
}

func TestBrowserImportsCSV(t *testing.T) {
	r := newRig(t)
	b := r.openTab()
	b.visit("/")
	b.click("a[href='/import']")
	preview := func(name, content string) {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		b.sees("#import", "")
		b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{path}))
		b.click("#import .buttons button")
	}
	preview("bad.csv", "title,priority\nSweep,1\nMop,eleven\n")
	b.sees("output .refusal", "eleven")
	preview("chores.csv", "title,priority\nSweep,1\nMop,2\n")
	b.sees("#import-preview", "Mop")
	if list := by(r, "reader", messages.ListProjects{}); list.Total != 0 {
		t.Errorf("the preview made %d projects", list.Total)
	}
	b.click("[name=confirm]")
	b.seesIn(messages.Pending, "Sweep")
	b.sees(".crumb", "chores")
}

func TestBrowserShowsAnAgentsChangeAndKeepsAComment(t *testing.T) {
	p := newRig(t).shop()
	b := p.openTab()
	b.visit(p.path + "/tasks")
	b.stopTimedRefreshes()
	b.click(p.card("T01"))
	b.write(".drawer textarea", "Mind the ")
	p.pick("builder", "T01")
	b.seesIn(messages.InProgress, "Design the schema")
	b.sees(".facts", "builder")
	b.do(chromedp.KeyEvent("indexes" + kb.Escape))
	p.edit("builder", messages.Edit{ID: "T01", Comment: "Half done."})
	b.sees("#history", "Half done.")
	b.click(".compose button")
	b.sees("#history", "Mind the indexes")
	b.until(`document.querySelector(".drawer textarea").value === ""`)

	b.write("[name=q]", "manual")
	b.until(`location.search === "?q=manual" && document.querySelectorAll(".card").length === 1`)
	b.click(".toolbar .link")
	b.until(`document.querySelector("[name=q]").value === "" && document.querySelectorAll(".card").length === 3`)

	// A lease lapses with no event.
	by(p.rig, "idler", messages.PickTask{Target: p.Target, Task: "T03", Wish: messages.Wish{LeaseSeconds: 1}})
	b.seesIn(messages.InProgress, "Stale")
}

func TestBrowserWalksEveryView(t *testing.T) {
	p := newRig(t).shop()
	p.edit("builder", messages.Edit{ID: "T01", Fields: messages.Fields{Description: "|a|b|\n|:-|-:|\n|1|2|\n\n![x](http://127.0.0.1:1/x.png)"}})
	by(p.rig, "builder", messages.RaiseSignal{Target: p.Target, Reason: "Which database?"})
	b := p.openTab()
	b.visit(p.path + "/graph")
	b.click("#node-" + p.task("T01").ID)
	b.click(".node.chosen")
	b.sees(".prose td", "2")
	b.click(".tabs a[href$=threads]")
	b.write("#resume textarea", "Use PostgreSQL.")
	b.click("#resume button")
	b.sees("#prompt", "Use PostgreSQL.")
	b.do(chromedp.EmulateViewport(390, 800))
	for _, name := range []string{"tasks", "graph", "agents", "threads", "activity", p.Project} {
		link := fmt.Sprintf(".bar .tabs a[href$=%s]", name)
		b.click(link)
		b.sees(link+"[aria-current]", "")
		b.until(`[document.documentElement, document.querySelector("main")].every(e => e.scrollWidth <= 390)`)
	}
}

func TestBrowserDropsAHiddenTabsStream(t *testing.T) {
	p := newRig(t).shop()
	b := p.openTab()
	b.visit(p.path + "/tasks")
	b.stopTimedRefreshes()
	const setHidden = `Object.defineProperty(document, "hidden", {value: %t, configurable: true}).dispatchEvent(new Event("visibilitychange"))`
	b.until(`(close => EventSource.prototype.close = function () { close.call(this); window.dropped = true })(EventSource.prototype.close)`)
	b.until(setHidden, true)
	b.until(`window.dropped`)
	p.pick("builder", "T01")
	b.until(setHidden, false)
	b.seesIn(messages.InProgress, "Design the schema")
}

func TestBrowserDragsByTouchAndGoesBack(t *testing.T) {
	p := newRig(t).shop()
	b := p.openTab()
	b.do(chromedp.EmulateViewport(390, 800, chromedp.EmulateMobile, chromedp.EmulateTouch))
	b.visit(p.path + "/tasks")
	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		t.Helper()
		params := input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)}
		if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, params); err != nil {
			t.Fatal(err)
		}
	}
	x, y := b.middle(p.card("T03"))
	touch(input.DispatchTouchEventTypeTouchStart, &input.TouchPoint{X: x, Y: y})
	b.sees(".sortable-chosen", "Write the manual")
	touch(input.DispatchTouchEventTypeTouchMove, &input.TouchPoint{X: x + 40, Y: y})
	b.sees(".lifted", "")
	touch(input.DispatchTouchEventTypeTouchMove, &input.TouchPoint{X: 335, Y: y})
	b.sees("#cards-in_progress > .landing", "")
	touch(input.DispatchTouchEventTypeTouchEnd)
	b.sees("#toast", "Moved T03 to In progress")

	b.until(`!document.querySelector(".card").click()`)
	b.sees(".drawer", "")
	b.until(`!history.back()`)
	b.until(`document.querySelector("#board") && !document.querySelector(".drawer")`)
}

func TestBrowserBringsAMatchIntoViewOnAPhone(t *testing.T) {
	p := newRig(t).shop()
	p.edit("builder", messages.Edit{ID: "T03", Fields: messages.Fields{Status: messages.Blocked}, Comment: "No writer."})
	b := p.openTab()
	b.do(chromedp.EmulateViewport(390, 800))
	b.visit(p.path + "/tasks")
	const inView = `(box => box.left >= 0 && box.right <= 390)(document.querySelector(%q).getBoundingClientRect())`
	b.until(inView, p.card("T01"))
	b.write("[name=q]", "manual")
	b.until(inView, p.card("T03"))

	b.write("[name=phase]", "unheard of")
	b.sees(".empty", "No task matches")
	b.click(".empty .button")
	b.until(inView, p.card("T01"))
}
