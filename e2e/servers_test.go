package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"taskhelix/internal/testbin"
)

// The client fails the test on any line of stdout that is not JSON-RPC.
func TestStdoutHasOnlyJSONRPC(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t).With("TASKHELIX_LOG_LEVEL=debug", "TASKHELIX_API_KEY=the-root-secret")
	owner, joiner := store.Stdio(), store.Stdio()
	for _, server := range []*testbin.Stdio{owner, joiner} {
		server.Must("project_start", args{"prd_content": checkoutPRD})
		server.Must("task-read", args{"query": "schema"})
		for _, tool := range []string{"task_fail", "no_such_tool"} {
			if result := <-server.Go(tool, args{"nonsense": 1}); !result.IsError {
				t.Errorf("%s: %s", tool, result.Text)
			}
		}
		if code := server.Close(); code != 0 || strings.Contains(server.Stderr.String(), "the-root-secret") {
			t.Errorf("exit code %d, stderr:\n%s", code, server.Stderr)
		}
	}
}

func TestKeysTakeEffectOnARunningServer(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	owner, server := store.Stdio(), store.HTTP()
	holdOnlyTask(owner.Client)
	server.Must("project_list", nil)
	unauthorized := func(client *testbin.Client) {
		t.Helper()
		_, err := client.Call(t.Context(), "project_list", nil)
		if status, ok := errors.AsType[*testbin.StatusError](err); !ok || status.Code != http.StatusUnauthorized {
			t.Errorf("got %v, want 401", err)
		}
	}

	secret := store.Must("key", "create", "ci", "--projects", "acme/shop")
	unauthorized(server.Client)
	picked := server.As(secret).Go("task_pick", waitingPick)
	awaitWaiter(t, store)
	store.Must("key", "revoke", "ci")
	contains(t, (<-picked).Text, "Error [forbidden]")
	unauthorized(server.As(secret))
	unauthorized(server.Client)

	if strings.Contains(string(must(os.ReadFile(store.Path)))+server.Stderr.String(), secret) {
		t.Error("the secret is in the store or the log")
	}
}

func TestAnHTTPServerTakesOverWithoutBeingAsked(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	owner, server := store.Stdio(), store.HTTP()
	owner.Close()
	testbin.Eventually(t, "the takeover", func() bool { return store.Owner() == server.PID() })
}

func TestServeWithTLS(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer donor.Close()
	for name, block := range map[string]*pem.Block{
		"cert.pem": {Type: "CERTIFICATE", Bytes: donor.Certificate().Raw},
		"key.pem":  {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey))},
	} {
		must(0, os.WriteFile(filepath.Join(store.Dir, name), pem.EncodeToMemory(block), 0o600))
	}
	server := testbin.Start(t, store.Command("serve", "--addr", "127.0.0.1:0", "--tls-cert", "cert.pem", "--tls-key", "key.pem"))
	if status, body := get(donor.Client(), server.Await(server.Stderr, `dashboard=(https://\S+/)`)+"healthz"); status != http.StatusOK {
		t.Errorf("/healthz: %d %s", status, body)
	}
}

func TestTheDashboardOpensOnlyByItsLink(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	store.Must("call", "project_start", `{"prd_content": "# Moonshot\n- [ ] Launch"}`)
	dashboard := testbin.Start(t, store.Command("dashboard"))
	link := dashboard.Await(dashboard.Stdout, `(http://127\.0\.0\.1:\d+/\?token=\w+)\n`)
	browser := &http.Client{Jar: must(cookiejar.New(nil))}
	home, _, _ := strings.Cut(link, "?")
	for _, url := range []string{home, home + "?token=guess"} {
		if _, page := get(browser, url); strings.Contains(page, "Moonshot") {
			t.Errorf("%s shows the project", url)
		}
	}
	_, page := get(browser, link)
	contains(t, page, "Moonshot")

	dashboard.Signal(os.Interrupt)
	if code := dashboard.Wait(); code != 0 || store.Owner() != 0 {
		t.Errorf("exit code %d, and process %d still owns the store", code, store.Owner())
	}
}

func TestCheckGivesAVerdictOnADamagedFile(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	store.Must("call", "project_start", `{"prd_content": "`+strings.Repeat(`- [ ] A task\n`, 500)+`"}`)
	sound, page := must(os.ReadFile(store.Path)), os.Getpagesize()
	for name, damaged := range map[string][]byte{
		"cut short":   sound[:3*page],
		"overwritten": append(sound[:2*page:2*page], strings.Repeat("\xa5", len(sound)-2*page)...),
		"no header":   append(make([]byte, 2*page), sound[2*page:]...),
	} {
		must(0, os.WriteFile(store.Path, damaged, 0o600))
		if check := store.Run("check"); check.Wait() != 1 || !strings.Contains(check.Stdout.String(), "is not sound") {
			t.Errorf("%s: exit code %d\n%s%s", name, check.Wait(), check.Stdout, check.Stderr)
		}
		if server := store.Run(); server.Wait() != 1 || server.Stdout.String() != "" || !strings.Contains(server.Stderr.String(), "store.db") {
			t.Errorf("%s: a server gave exit code %d\n%s%s", name, server.Wait(), server.Stdout, server.Stderr)
		}
		if string(must(os.ReadFile(store.Path))) != string(damaged) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestCallDoesNotHangOnAnIdlePipe(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	store.Must("call", "task_add", `{"title": "Ship it"}`)
	var calls []*testbin.Process
	for _, tool := range []string{"task-read", "task_pick"} {
		command := store.Command("call", tool)
		must(command.StdinPipe())
		calls = append(calls, testbin.Start(t, command))
	}
	if read, write := calls[0].Wait(), calls[1].Wait(); read != 0 || write != 1 {
		t.Errorf("the read gave exit code %d, and the write %d", read, write)
	}
	contains(t, calls[0].Stdout.String(), "Ship it")
	contains(t, store.Must("tasks", "--ready"), "Ship it")
}
