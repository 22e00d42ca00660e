// Package httpserver is the listener and its guards. It serves the MCP endpoint, the dashboard, /metrics and /healthz.
package httpserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path"
	"time"

	"taskhelix/messages"
	"taskhelix/metrics"
	"taskhelix/transport/mcp"
	"taskhelix/transport/web"
)

// Config is what a Server needs.
type Config struct {
	Addr    string
	Path    string // of the MCP endpoint; "/mcp" by default
	RootKey string // the secret
	// TLSCert and TLSKey are PEM files. Both or neither must be given.
	TLSCert, TLSKey string
	// AllowedHosts are the names, besides those of loopback, by which the server may be reached.
	AllowedHosts []string
	Asker        messages.Asker
	MCP          *mcp.Server      // nil for no MCP endpoint
	Metrics      *metrics.Metrics // nil for no /metrics
	Version      string
	// DashboardToken, when set, is the one secret that signs in, as a local person.
	DashboardToken string
}

const (
	headerTimeout = 10 * time.Second
	// readTimeout covers a request's body; it does not limit the wait for an answer.
	readTimeout = time.Minute
	// writeTimeout covers the longest wait and a slow reader. Streams set their own deadlines.
	writeTimeout = 2 * time.Minute
	idleTimeout  = 2 * time.Minute
	stopTimeout  = 5 * time.Second
)

// A Server holds its address from Listen until Serve returns.
type Server struct {
	config    Config
	listener  net.Listener
	http      *http.Server
	keys      keys
	hosts     hosts
	admission admission
	dashboard http.Handler
	// running ends when the server starts to stop.
	running context.Context
	stop    context.CancelFunc
}

// Listen checks the configuration and takes the address.
func Listen(ctx context.Context, config Config) (*Server, error) {
	config.Path = path.Clean("/" + cmp.Or(config.Path, "mcp"))
	if config.Path == "/" || config.Path == healthPath || config.Path == metricsPath {
		return nil, messages.Invalid.Errorf("The MCP endpoint cannot be at %s, which is taken. Set TASKHELIX_HTTP_PATH to another path, such as /mcp.", config.Path)
	}
	s := &Server{config: config, keys: newKeys(config), hosts: newHosts(config.AllowedHosts)}
	s.http = &http.Server{
		Handler:           http.HandlerFunc(s.route),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	if err := s.loadCertificate(); err != nil {
		return nil, err
	}
	addr, err := net.ResolveTCPAddr("tcp", config.Addr)
	if err != nil {
		return nil, messages.Invalid.Errorf("%q is not an address to listen on: %v. Give host:port, such as 127.0.0.1:8642.", config.Addr, err)
	}
	if !addr.IP.IsLoopback() {
		if required, err := s.keys.required(ctx); err != nil {
			return nil, err
		} else if !required {
			return nil, messages.Forbidden.Errorf(`%s can be reached from other machines, and the server has no key. `+
				`Set TASKHELIX_API_KEY to a long random secret, run "taskhelix key create NAME", or listen on loopback: 127.0.0.1:%d.`, config.Addr, addr.Port)
		}
	}
	if s.listener, err = net.ListenTCP("tcp", addr); err != nil {
		return nil, messages.Invalid.Errorf("The server cannot start: %v. Choose another address, or stop the program that uses this one.", err)
	}
	s.running, s.stop = context.WithCancel(context.Background())
	s.dashboard = web.New(web.Config{Asker: config.Asker, Authenticate: s.keys.person, Admit: s.admission.admit, Version: config.Version})
	return s, nil
}

func (s *Server) loadCertificate() error {
	switch cert, key := s.config.TLSCert, s.config.TLSKey; {
	case cert == "" && key == "":
		return nil
	case cert == "" || key == "":
		return messages.Invalid.Errorf("TLS needs both a certificate and its private key. Give both files.")
	}
	certificate, err := tls.LoadX509KeyPair(s.config.TLSCert, s.config.TLSKey)
	if err != nil {
		return messages.Invalid.Errorf("The TLS certificate cannot be loaded: %v. Give a PEM certificate and the PEM key that goes with it.", err)
	}
	s.http.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
	return nil
}

// Addr is the host and port in use, which tells the port that ":0" was given.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Serve serves until ctx ends. It then ends waits and streams, and lets the calls in progress finish.
func (s *Server) Serve(ctx context.Context) error {
	defer s.stop()
	if s.config.MCP != nil {
		go s.config.MCP.Follow(s.running)
	}
	failed := make(chan error, 1)
	go func() {
		if s.http.TLSConfig != nil {
			failed <- s.http.ServeTLS(s.listener, "", "")
		} else {
			failed <- s.http.Serve(s.listener)
		}
	}()
	select {
	case err := <-failed:
		return errors.Join(fmt.Errorf("Serving HTTP: %w", err), s.http.Close())
	case <-ctx.Done():
	}
	s.stop()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if s.http.Shutdown(patience) != nil {
		_ = s.http.Close() // what is left is a client too slow to wait for
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
