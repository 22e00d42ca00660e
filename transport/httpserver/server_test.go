package httpserver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"taskhelix/actors"
	"taskhelix/messages"
	"taskhelix/metrics"
	"taskhelix/persistence/storetest"
	"taskhelix/transport/mcp"
	"taskhelix/transport/tools"
)

const (
	rootSecret = "the-root-secret-of-these-tests"
	ping       = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
)

func configured(t *testing.T, config Config) Config {
	engine := actors.New(storetest.NewMemory(), actors.Options{})
	t.Cleanup(func() { _ = engine.Close() })
	set, err := tools.New(tools.Config{Asker: engine})
	if err != nil {
		t.Fatal(err)
	}
	config.Addr, config.Asker, config.Metrics = "127.0.0.1:0", engine, metrics.New(engine)
	config.MCP = mcp.New(mcp.Config{Tools: set, Asker: engine})
	return config
}

type running struct {
	*Server
	t      *testing.T
	url    string
	client *http.Client
}

func start(t *testing.T, config Config) running {
	ctx, stop := context.WithCancel(context.Background())
	server, err := Listen(ctx, config)
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx) }()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return running{server, t, "http://" + server.Addr(), client}
}

// want sends a POST if there is a body, with headers as names and values in turn, and checks the status.
func (s running) want(status int, path string, body io.Reader, headers ...string) (http.Header, string) {
	s.t.Helper()
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, s.url+path, body)
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		s.t.Errorf("%s %s %q: status %d, want %d: %.200s", method, path, headers, response.StatusCode, status, text)
	}
	return response.Header, string(text)
}

func (s running) ping(status int, headers ...string) http.Header {
	s.t.Helper()
	header, _ := s.want(status, s.config.Path, strings.NewReader(ping), headers...)
	return header
}

func (s running) ask(request messages.Request) {
	s.t.Helper()
	if _, err := s.config.Asker.Ask(s.t.Context(), messages.Caller{Local: true}, request); err != nil {
		s.t.Fatal(err)
	}
}

func (s running) createKey(name string, projects ...string) (header []string) {
	s.ask(messages.CreateKey{Key: messages.Key{Name: name, Projects: projects}, Hash: messages.Hash("secret-" + name)})
	return []string{"Authorization", "Bearer secret-" + name}
}

var asRoot = []string{"Authorization", "bearer " + rootSecret}

func TestRootKey(t *testing.T) {
	s := start(t, configured(t, Config{RootKey: rootSecret, Path: "api/mcp/"}))
	for _, wrong := range []string{"", "Bearer", "Bearer root", "Bearer " + rootSecret + "x", "Basic " + rootSecret, "Bearer " + messages.Hash(rootSecret)} {
		if header := s.ping(401, "Authorization", wrong); header.Get("WWW-Authenticate") == "" || header.Get(mcp.BudgetHeader) != "" {
			t.Errorf("a 401 has the headers %v", header)
		}
	}
	s.want(200, "/api/mcp", strings.NewReader(ping), asRoot...)
	s.want(401, "/metrics", nil)
	s.want(200, "/metrics", nil, asRoot...)
	s.want(200, "/healthz", nil)
}

func TestKeysTakeEffectWhileRunning(t *testing.T) {
	s := start(t, configured(t, Config{}))
	if got := s.ping(200).Get(mcp.BudgetHeader); got != "unlimited" {
		t.Errorf("with no key, the budget is %q", got)
	}
	s.want(200, "/metrics", nil)
	ci := s.createKey("ci")
	s.ping(401)
	s.want(401, "/metrics", nil)
	s.ping(200, ci...)
	s.ask(messages.RevokeKey{Name: "ci"})
	s.ping(401, ci...)
	s.ping(401)
}

func TestLimitedKeyScrapesOnlyItsOwn(t *testing.T) {
	s := start(t, configured(t, Config{RootKey: rootSecret}))
	for _, repo := range []string{"acme/mine", "acme/theirs"} {
		s.ask(messages.WriteTasks{Target: messages.Target{Project: repo}, Edits: []messages.Edit{{Fields: messages.Fields{Title: "T"}}}})
	}
	s.ask(messages.SetBudget{KeyHash: messages.Hash("root"), Total: 5})
	_, all := s.want(200, "/metrics", nil, asRoot...)
	_, own := s.want(200, "/metrics", nil, s.createKey("guest", "acme/mine")...)
	for part, shared := range map[string]bool{"acme/mine": true, "acme/theirs": false, `key="root"`: false, "go_goroutines": false, "taskhelix_live_actors": false} {
		if !strings.Contains(all, part) || strings.Contains(own, part) != shared {
			t.Errorf("%s: root sees it: %t; the guest sees it: %t", part, strings.Contains(all, part), strings.Contains(own, part))
		}
	}
}

func TestOriginAndHost(t *testing.T) {
	open := start(t, configured(t, Config{}))
	keyed := start(t, configured(t, Config{RootKey: rootSecret}))
	proxied := start(t, configured(t, Config{RootKey: rootSecret, AllowedHosts: []string{"Tasks.example.com", "https://b.example.com:8443"}}))
	for _, c := range []struct {
		host, origin         string
		open, keyed, proxied int
	}{
		{"localhost:1", "", 200, 200, 200},
		{"[::1]:1", "http://[::1]:1", 200, 200, 200},
		{"127.0.0.1:1", "http://localhost:1", 200, 200, 200},
		{"127.0.0.1:1", "http://localhost:2", 403, 403, 403},
		{"127.0.0.1:1", "https://evil.example", 403, 403, 403},
		{"127.0.0.1:1", "null", 403, 403, 403},
		{"localhost.evil.example", "", 403, 200, 403},
		{"evil.example", "http://evil.example", 403, 200, 403},
		{"tasks.example.com:443", "", 403, 200, 200},
		{"127.0.0.1:1", "https://tasks.example.com", 403, 403, 200},
		{"b.example.com:8443", "", 403, 200, 200},
		{"b.example.com:9", "", 403, 200, 403},
	} {
		headers := append([]string{"Host", c.host, "Origin", c.origin}, asRoot...)
		for s, status := range map[running]int{open: c.open, keyed: c.keyed, proxied: c.proxied} {
			s.ping(status, headers...)
			s.want(status, "/metrics", nil, headers...)
		}
	}
}

func TestOnlyADirectLoopbackCallerSharesTheDisk(t *testing.T) {
	for _, c := range []struct {
		remote, host, header string
		want                 bool
	}{
		{"127.0.0.1:9", "localhost:1", "Accept", true},
		{"192.0.2.1:9", "localhost:1", "Accept", false},
		{"127.0.0.1:9", "tasks.example.com", "Accept", false},
		{"127.0.0.1:9", "localhost:1", "X-Forwarded-For", false},
	} {
		if got := fromThisMachine(&http.Request{RemoteAddr: c.remote, Host: c.host, Header: http.Header{c.header: {"x"}}}); got != c.want {
			t.Errorf("%+v: %t", c, got)
		}
	}
}

func TestBadConfigurationStopsTheStart(t *testing.T) {
	good := configured(t, Config{})
	taken := start(t, good).Addr()
	for says, spoil := range map[string]func(*Config){
		"TASKHELIX_API_KEY": func(c *Config) { c.Addr = ":0" },
		"no key":            func(c *Config) { c.Addr = "0.0.0.0:0" },
		"host:port":         func(c *Config) { c.Addr = "8642" },
		"another address":   func(c *Config) { c.Addr = taken },
		"another path":      func(c *Config) { c.Path = "/metrics" },
		"both files":        func(c *Config) { c.TLSCert = "cert.pem" },
		"cannot be loaded":  func(c *Config) { c.TLSCert, c.TLSKey = "none.pem", "none.pem" },
	} {
		config := good
		spoil(&config)
		if _, err := Listen(t.Context(), config); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want an error with %q, got %v", says, err)
		}
	}
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer donor.Close()
	config := configured(t, Config{})
	config.TLSCert = writePEM(t, donor.TLS.Certificates[0])
	config.TLSKey = config.TLSCert
	s := start(t, config)
	s.url, s.client = "https://"+s.Addr(), donor.Client()
	s.ping(200)
}

func writePEM(t *testing.T, certificate tls.Certificate) string {
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(path, both, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDashboardTokenIsTheOnlySecret(t *testing.T) {
	s := start(t, configured(t, Config{DashboardToken: "one-time-token", RootKey: rootSecret}))
	s.createKey("ci")
	for _, secret := range []string{"", rootSecret, "secret-ci"} {
		if caller, err := s.keys.person(t.Context(), secret); !messages.Forbidden.Is(err) {
			t.Errorf("%q signs in as %+v", secret, caller)
		}
	}
	if caller, err := s.keys.person(t.Context(), "one-time-token"); err != nil || !caller.Local || !caller.Person {
		t.Errorf("the token signs in as %+v: %v", caller, err)
	}
}

type unreachable struct{}

func (unreachable) Ask(context.Context, messages.Caller, messages.Request) (any, error) {
	return nil, messages.Internal.Errorf("The database at db.internal is down.")
}

func TestUnreachableStoreOpensNothingAndTellsStrangersNothing(t *testing.T) {
	config := configured(t, Config{})
	config.Asker = unreachable{}
	s := start(t, config)
	for _, path := range []string{"/healthz", "/metrics", "/mcp"} {
		if _, text := s.want(503, path, nil); strings.Contains(text, "db.internal") {
			t.Errorf("%s says %q", path, text)
		}
	}
}
