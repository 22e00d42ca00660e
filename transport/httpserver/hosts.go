package httpserver

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"taskhelix/messages"
)

// hosts are the allowed ones, each "name" (at any port) or "name:port".
type hosts []string

func newHosts(allowed []string) (h hosts) {
	for _, host := range allowed {
		host = strings.ToLower(strings.TrimSpace(host))
		if address, err := url.Parse(host); err == nil && address.Host != "" {
			host = address.Host // given as a URL
		}
		if host != "" {
			h = append(h, host)
		}
	}
	return h
}

func split(host string) (name, port string) {
	address := url.URL{Host: strings.ToLower(host)}
	return address.Hostname(), address.Port()
}

func (h hosts) lists(host string) bool {
	name, port := split(host)
	return slices.ContainsFunc(h, func(allowed string) bool {
		allowedName, allowedPort := split(allowed)
		return allowedName == name && (allowedPort == "" || allowedPort == port)
	})
}

func isLoopback(host string) bool {
	name, _ := split(host)
	if name == "localhost" {
		return true
	}
	ip, err := netip.ParseAddr(name)
	return err == nil && ip.IsLoopback()
}

// check keeps web pages out. Origin stops another site's script.
// Host stops a site that has pointed its own name at this machine, which a key stops too.
func (h hosts) check(r *http.Request, keyed bool) error {
	if (!keyed || len(h) > 0) && !isLoopback(r.Host) && !h.lists(r.Host) {
		return messages.Forbidden.Errorf("The server does not answer to the name %.100q. Use 127.0.0.1, or add the name to its allowed hosts.", r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" && !h.trusts(origin, r.Host) {
		return messages.Forbidden.Errorf("Pages from %.100q may not call this server. If that is the server's own name, add it to the allowed hosts.", origin)
	}
	return nil
}

func (h hosts) trusts(origin, host string) bool {
	page, err := url.Parse(origin)
	if err != nil || page.Scheme != "http" && page.Scheme != "https" {
		return false
	}
	_, port := split(host)
	return strings.EqualFold(page.Host, host) || h.lists(page.Host) || isLoopback(page.Host) && isLoopback(host) && page.Port() == port
}

// fromThisMachine is false for a request that a proxy on this machine has passed on.
func fromThisMachine(r *http.Request) bool {
	for _, name := range [...]string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"} {
		if r.Header[name] != nil {
			return false
		}
	}
	return isLoopback(r.RemoteAddr) && isLoopback(r.Host)
}
