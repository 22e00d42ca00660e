package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"taskhelix/messages"
)

func bearer(secret string) []string { return []string{"Authorization", "Bearer " + secret} }

// writes are the actions under a project, and a form that each of them accepts.
var (
	writes    = []string{"/tasks", "/tasks/T01", "/tasks/T01/comments", "/tasks/T01/release", "/guidance", "/resume", "/import"}
	writeForm = url.Values{"title": {"New"}, "comment": {"Hello"}, "guidance": {"Go on"}, "text": {"- [ ] New"}, "confirm": {"1"}}
)

func TestNothingShowsOrChangesWithoutAKey(t *testing.T) {
	p := newRig(t).shop()
	p.createKey(messages.Key{Name: "lead"})
	for _, path := range append([]string{"/export"}, views...) {
		p.get(p.path+path).is(401, "Sign in").lacks("Shop")
	}
	p.get("/").is(401)
	p.get("/events", bearer("a guess")...).is(401)
	for _, path := range writes {
		p.post(p.path+path, writeForm).is(401, "signed out")
	}
}

func TestSession(t *testing.T) {
	p := newRig(t).shop()
	secret := p.createKey(messages.Key{Name: "lead"})
	p.post("/signin", url.Values{"key": {"a guess"}}).is(401, "unknown or revoked")

	signedIn := p.post("https://host:8642/signin", url.Values{"key": {secret}}).is(303)
	cookie, session := signedIn.cookie(), signedIn.session()
	if !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteLaxMode || strings.Contains(cookie.Value, secret) {
		t.Errorf("cookie: %v", cookie)
	}
	if other := p.get("http://host:9000/?token=" + secret).cookie(); other.Name == cookie.Name || other.Secure {
		t.Errorf("the cookie of another port, with no TLS: %v", other)
	}
	p.get("https://host:8642/", session...).is(200, "Shop", "Sign out")
	p.post("https://host:8642/signout", nil, session...).is(303)
	p.get("https://host:8642/", session...).is(401)

	session = p.get("/?token=" + secret).session()
	p.get("/", session...).is(200)
	p.get("/", bearer(secret)...).is(200)
	by(p.rig, "admin", messages.RevokeKey{Name: "lead"})
	p.get("/", session...).is(401)
}

func TestSessionsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		signIn := func(secret string) []string {
			time.Sleep(time.Second)
			return r.get("/?token=" + secret).session()
		}
		other, secret := signIn(r.createKey(messages.Key{Name: "other"})), r.createKey(messages.Key{Name: "script"})
		first, second := signIn(secret), signIn(secret)
		for range 31 {
			signIn(secret)
		}
		r.get("/", first...).is(401)
		r.get("/", second...).is(200)
		r.get("/", other...).is(200)
		time.Sleep(31 * 24 * time.Hour)
		r.get("/", other...).is(401)
	})
}

func TestRedirectsStayHereAndDropTheSecret(t *testing.T) {
	r := newRig(t)
	secret := r.createKey(messages.Key{Name: "lead"})
	for _, token := range []string{secret, "a-guess"} {
		if to := r.get("/?token=" + token).is(303).Header().Get("Location"); to != "/" {
			t.Errorf("a link led to %q", to)
		}
	}
	for next, want := range map[string]string{
		"/activity?log=20": "/activity?log=20", "//other.test": "/", `/\other.test`: "/", "/\t/other.test": "/", "https://other.test": "/", "": "/",
	} {
		if to := r.post("/signin", url.Values{"key": {secret}, "next": {next}}).Header().Get("Location"); to != want {
			t.Errorf("next %q led to %q", next, to)
		}
	}
}

func TestCrossSiteWritesAreRefused(t *testing.T) {
	p := newRig(t).shop()
	for _, path := range writes {
		p.post(p.path+path, writeForm, "Sec-Fetch-Site", "same-site").is(403)
		p.post(p.path+path, writeForm, "Origin", "http://other.test").is(403)
	}
	p.post(p.path+"/tasks", writeForm, "Sec-Fetch-Site", "same-origin").is(200)
}

func TestAPersonHasJustTheKeysRights(t *testing.T) {
	p := newRig(t).shop()
	p.pick("builder", "T01")
	by(p.rig, "builder", messages.RaiseSignal{Target: p.Target, Reason: "Which database?"})
	hidden := p.start("Skunkworks", titled("Hush"))
	key := bearer(p.createKey(messages.Key{Name: "viewer", ReadOnly: true, Projects: []string{p.Project}}))
	by(p.rig, "admin", messages.SetBudget{KeyHash: messages.Hash("viewer"), Total: 1})

	for _, path := range views {
		p.get(p.path+path, key...).is(200, "Read-only").lacks("hx-post", "data-movable", "New task")
		p.get(hidden.path+path, key...).is(404).lacks("Skunkworks", "Hush")
	}
	p.get(hidden.path+"/export", key...).is(404)
	for _, path := range []string{"/", "/activity"} {
		p.get(path, key...).is(200, "Shop").lacks("Skunkworks")
	}
	for _, path := range writes {
		p.post(p.path+path, writeForm, key...).is(403, "read-only")
	}
	if budget := by(p.rig, "admin", messages.GetBudget{KeyHash: messages.Hash("viewer")}); budget.Spent != 0 {
		t.Errorf("looking spent %d", budget.Spent)
	}
}

func TestLargeBodiesAreRefused(t *testing.T) {
	r := newRig(t)
	r.post("/import", url.Values{"text": {strings.Repeat("x", 9<<20)}}).is(413)
	r.post("/signin", url.Values{"key": {strings.Repeat("x", 20_000)}}).is(413)
	unsized := struct{ *strings.Reader }{strings.NewReader("key=" + strings.Repeat("x", 20_000))}
	r.send("POST", "/signin", unsized, "Content-Type", "application/x-www-form-urlencoded").is(413)
}
