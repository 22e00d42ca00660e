package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"taskhelix/messages"
	"taskhelix/persistence"
	"taskhelix/persistence/bolt"
	"taskhelix/persistence/postgres"
	"taskhelix/transport/socket"
)

// A Place is where a store is: a file, or a PostgreSQL database.
type Place struct {
	Path string // absolute, with links followed, so that all its spellings agree; empty for a database
	url  string // may hold a password
}

// connectionString matches the other ways to name a database, and mistyped URLs. As a file's name, one would
// make a store that no other server shares, and put its password in every message.
var connectionString = regexp.MustCompile(`(?i)^\W*postgres(ql)?:|(^|[\s;"'])(host|dbname|user|password|service)\s*=|^[\w.-]{2,}:.*@`)

// Locate reads a value of TASKHELIX_STORE_PATH. It creates nothing.
func Locate(setting string) (Place, error) {
	scheme, rest, isURL := strings.Cut(setting, "://")
	if scheme = strings.ToLower(scheme); isURL && (scheme == "postgres" || scheme == "postgresql") {
		return Place{url: scheme + "://" + rest}, nil
	}
	if isURL || connectionString.MatchString(setting) {
		return Place{}, errors.New("The store must be a file's path or a postgres:// URL. For a database, write postgres://USER@HOST:PORT/DATABASE.")
	}
	if setting == "" {
		setting = "~/.taskhelix/store.db"
	}
	// MCP clients start servers with no shell to expand a tilde.
	if rest, ok := strings.CutPrefix(filepath.ToSlash(setting), "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return Place{}, fmt.Errorf("There is no home folder to keep the store in (%w). Set TASKHELIX_STORE_PATH.", err)
		}
		setting = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(setting) {
		dir, err := os.Getwd()
		if err != nil {
			return Place{}, err
		}
		setting = filepath.Join(followLinks(dir, 0), setting)
	}
	path := followLinks(setting, 0)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Place{}, fmt.Errorf("The store %s is not a regular file. Name a file, such as store.db in a folder of your own.", path)
	}
	return Place{Path: path}, nil
}

// followLinks is filepath.EvalSymlinks for a path whose end may not exist yet.
func followLinks(path string, followed int) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	path = filepath.Clean(path)
	if filepath.Dir(path) == path || followed > 40 {
		return path
	}
	dir := followLinks(filepath.Dir(path), followed)
	path = filepath.Join(dir, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil {
		return path
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return followLinks(target, followed+1)
}

// Shared reports whether the store is a database, on which every process runs its own engine.
func (p Place) Shared() bool { return p.url != "" }

// String names the store without any secret.
func (p Place) String() string {
	if p.Shared() {
		return "PostgreSQL"
	}
	return p.Path
}

// Missing reports whether the store is a file that has yet to be made.
func (p Place) Missing() bool {
	_, err := os.Stat(p.Path)
	return !p.Shared() && errors.Is(err, fs.ErrNotExist)
}

// Folder holds the socket, and a file for each stdio server. A database has one on each machine.
func (p Place) Folder() string {
	if !p.Shared() {
		return p.Path + ".run"
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	host, _ := os.Hostname()
	return filepath.Join(cache, "taskhelix", "run-"+messages.Hash(host + p.url)[:16])
}

// tidy removes the Folder if it is empty.
func (p Place) tidy() { _ = os.Remove(p.Folder()) }

func (p Place) listen() (listener net.Listener, err error) {
	for range 10 { // another process may tidy between the making of the folder and of the socket
		if listener, err = socket.Listen(p.Folder()); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return listener, err
}

// tryLock returns nil while another process owns the file.
// The lock is a file of its own because compacting replaces the store's.
func (p Place) tryLock() (*lock, error) {
	err := os.MkdirAll(filepath.Dir(p.Path), 0o700)
	var held *lock
	if err == nil {
		held, err = tryLock(p.Path + ".lock")
	}
	if err != nil {
		return nil, fmt.Errorf("The store %s cannot be locked (%w). Run as the user who owns its folder, or set TASKHELIX_STORE_PATH.", p, err)
	}
	return held, nil
}

// open opens the store. A file's lock is freed when the store closes, or fails to open.
func (p Place) open(ctx context.Context, held *lock) (persistence.Store, error) {
	if p.Shared() {
		return postgres.Open(ctx, p.url)
	}
	store, err := bolt.Open(p.Path)
	if err != nil {
		held.release()
		return nil, err
	}
	return lockedFile{store, p, held}, nil
}

type lockedFile struct {
	*bolt.Store
	place Place
	held  *lock
}

func (f lockedFile) Close() error {
	defer f.held.release()
	f.place.tidy()
	return f.Store.Close()
}

// OpenAlone opens the store with no engine. A file must be in no other process's use.
func (p Place) OpenAlone(ctx context.Context) (persistence.Store, error) {
	if p.Shared() {
		return p.open(ctx, nil)
	}
	for range 40 { // long enough for a passing command
		held, err := p.tryLock()
		if err != nil {
			return nil, err
		}
		if held != nil {
			return p.open(ctx, held)
		}
		time.Sleep(25 * time.Millisecond)
	}
	return nil, fmt.Errorf("The store %s is in use. Stop the MCP clients and servers that use it, so that no change is left behind, and try again.", p)
}

// CopyIdle copies the store's file byte for byte, without opening it as a store.
// It reports false, and copies nothing, while a process owns it.
func (p Place) CopyIdle(path string) (bool, error) {
	held, err := p.tryLock()
	if held == nil {
		return false, err
	}
	defer held.release()
	from, err := os.Open(p.Path)
	if err != nil {
		return false, err
	}
	defer from.Close()
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false, err
	}
	_, err = io.Copy(to, from)
	return true, errors.Join(err, to.Close())
}
