package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"taskhelix/messages"
)

const maxSignInBytes = 16 << 10

// identify checks the request's credential afresh, so that a revoked key stops working at once.
func (d *dashboard) identify(r *http.Request) (messages.Caller, error) {
	secret, err := d.sessions.secret(r.Context(), sessionToken(r))
	if err != nil {
		return messages.Caller{}, err
	}
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(bearer)
	}
	caller, err := d.Authenticate(r.Context(), secret)
	caller.Person = true
	caller.Agent = cmp.Or(caller.Agent, "dashboard")
	return caller, err
}

// turnAway answers a request that identify refused.
func turnAway(w http.ResponseWriter, r *http.Request, err error) {
	if !messages.Forbidden.Is(err) {
		refuse(w, r, err)
		return
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	if r.Method == http.MethodPost {
		render(w, r, http.StatusUnauthorized, refusal("You are signed out. Sign in again in another tab, then repeat this."))
		return
	}
	render(w, r, http.StatusUnauthorized, signInPage(r.URL.RequestURI(), ""))
}

func (d *dashboard) signIn(w http.ResponseWriter, r *http.Request) {
	if err := readForm(w, r, maxSignInBytes); err != nil {
		refuse(w, r, err)
		return
	}
	next := localPath(r.PostFormValue("next"))
	if err := d.openSession(w, r, strings.TrimSpace(r.PostFormValue("key"))); messages.Forbidden.Is(err) {
		render(w, r, http.StatusUnauthorized, signInPage(next, "That key is unknown or revoked. Check it, and try again."))
	} else if err != nil {
		refuse(w, r, err)
	} else {
		http.Redirect(w, r, next, http.StatusSeeOther)
	}
}

// acceptingLink signs in from "/?token=SECRET". It redirects even when the secret is refused,
// to take it out of the address bar; the sign-in form then shows.
func (d *dashboard) acceptingLink(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if !query.Has("token") {
			next.ServeHTTP(w, r)
		} else if err := d.openSession(w, r, query.Get("token")); err != nil && !messages.Forbidden.Is(err) {
			refuse(w, r, err)
		} else {
			http.Redirect(w, r, "/", http.StatusSeeOther)
		}
	})
}

func (d *dashboard) openSession(w http.ResponseWriter, r *http.Request, secret string) error {
	caller, err := d.Authenticate(r.Context(), secret)
	if err != nil {
		return err
	}
	if err := d.sessions.close(r.Context(), sessionToken(r)); err != nil {
		return err
	}
	token, err := d.sessions.open(r.Context(), caller.Key, secret)
	if err == nil {
		http.SetCookie(w, sessionCookie(r, token, int(messages.SessionLife.Seconds())))
	}
	return err
}

func (d *dashboard) signOut(w http.ResponseWriter, r *http.Request) {
	if err := d.sessions.close(r.Context(), sessionToken(r)); err != nil {
		refuse(w, r, err)
		return
	}
	http.SetCookie(w, sessionCookie(r, "", -1))
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// cookieName holds the port, since browsers share a host's cookies among all its ports.
func cookieName(r *http.Request) string { return "taskhelix" + (&url.URL{Host: r.Host}).Port() }

func sessionToken(r *http.Request) string {
	if cookie, err := r.Cookie(cookieName(r)); err == nil {
		return cookie.Value
	}
	return ""
}

func sessionCookie(r *http.Request, token string, maxAge int) *http.Cookie {
	return &http.Cookie{
		Name: cookieName(r), Value: token, Path: "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// A false claim of TLS only makes the claimant's own cookie stricter.
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	}
}

// localPath keeps a redirect on this server. Browsers read a backslash as a slash.
func localPath(path string) string {
	if _, err := url.Parse(path); err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		return "/"
	}
	return path
}
