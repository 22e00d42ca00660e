package web_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// A tab is a real browser on the rig's dashboard. Any error on its console fails the test.
type tab struct {
	testing.TB
	ctx    context.Context
	origin string
}

func (r *rig) openTab() tab {
	if os.Getenv("TASKHELIX_TEST_BROWSER") != "1" {
		r.Skip("set TASKHELIX_TEST_BROWSER=1 to drive Chromium")
	}
	server := httptest.NewServer(r.handler)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1440, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopClock := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)

	console, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range console {
			if err != nil {
				return
			}
			// The browser also logs each refusal that a test provokes.
			refused := message.Source == "network" && (strings.Contains(message.Text, "status of 4") && !strings.Contains(message.Text, "404"))
			if !refused && (message.IsException() || message.Type == chromedp.ConsoleError) {
				r.Errorf("console: %v", message)
			}
		}
	}()
	r.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopClock()
		<-heard
		server.CloseClientConnections()
		server.Close()
	})
	b := tab{r.TB, ctx, server.URL}
	b.do(chromedp.EmulateViewport(1440, 900))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// visit opens a page, and waits until it is live.
func (b tab) visit(path string) {
	b.Helper()
	b.do(chromedp.Navigate(b.origin + path))
	b.sees("[data-link=online]", "")
}

// until waits for a script to give true. Unlike chromedp.Poll, it outlasts a navigation.
func (b tab) until(format string, args ...any) {
	b.Helper()
	script := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(40 * time.Second); ; time.Sleep(25 * time.Millisecond) {
		met, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+script+")"))
		if met {
			return
		}
		if time.Now().After(deadline) {
			page, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText"))
			b.Fatalf("never true: %s (%v)\n%s", script, err, page)
		}
	}
}

func (b tab) sees(selector, text string) {
	b.Helper()
	b.until("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text)
}

// middle finds an element by script: a node's id in the protocol does not survive every morph.
func (b tab) middle(selector string) (x, y float64) {
	b.Helper()
	b.sees(selector, "")
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector)))
	if err != nil {
		b.Fatal(err)
	}
	return at[0], at[1]
}

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.middle(selector)))
}

func (b tab) write(selector, text string) {
	b.Helper()
	b.click(selector)
	b.do(chromedp.KeyEvent(text))
}
