package node

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"taskhelix/messages"
	"taskhelix/transport/socket"
)

const processPrefix = "stdio-"

// A presence is a lock, named for a stdio server, that it holds for as long as it lives.
// Unlike a connection it lasts through a change of owner, and unlike a process id it is never reused.
type presence struct {
	process string
	held    *lock // nil if none could be made
}

func announce(place Place) *presence {
	folder := place.Folder()
	p := new(presence)
	// A sweeper may take a new file for a dead process's, and a departing process may tidy the folder away.
	for range 10 {
		p.process = processPrefix + strings.ToLower(rand.Text()[:16])
		if os.MkdirAll(filepath.Dir(folder), 0o700) == nil && socket.MakeFolder(folder) == nil {
			if p.held, _ = tryLock(filepath.Join(folder, p.process)); p.held != nil {
				break
			}
		}
	}
	return p
}

// depart cuts this process's leases short. If it cannot, it leaves its file for a sweeper to find.
func (n *Node) depart() {
	var err error
	if n.wrote.Load() {
		ctx, cancel := context.WithTimeout(n.life, 3*time.Second)
		defer cancel()
		err = leave(ctx, n, n.Process())
	}
	if held := n.presence.held; held != nil && err == nil {
		held.release()
		n.Place.tidy()
	} else if held != nil {
		held.Close()
	}
}

var housekeeper = messages.Caller{Agent: "taskhelix", Local: true}

func leave(ctx context.Context, asker messages.Asker, process string) error {
	_, err := asker.Ask(ctx, housekeeper, messages.Leave{Process: process})
	return err
}

// A sweeper sends Leave for the stdio servers that died.
type sweeper struct {
	asker  messages.Asker
	place  Place
	own    string
	nudges chan struct{}
}

func (s *sweeper) nudge() {
	// A dying process's connection may close a moment before its lock is freed.
	time.AfterFunc(100*time.Millisecond, func() {
		select {
		case s.nudges <- struct{}{}:
		default:
		}
	})
}

func (s *sweeper) run(ctx context.Context) {
	for first := true; ; first = false {
		s.sweep(ctx, first)
		select {
		case <-s.nudges:
		case <-time.After(15 * time.Second):
		case <-ctx.Done():
			return
		}
	}
}

// sweep finds the dead by their unlocked files. With unknownToo it also counts those that have
// no file, as in a store restored from a backup.
func (s *sweeper) sweep(ctx context.Context, unknownToo bool) {
	folder := s.place.Folder()
	unknownToo = unknownToo && !s.place.Shared() // they may be alive on another machine
	dead := map[string]*lock{}
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if name := file.Name(); strings.HasPrefix(name, processPrefix) && name != s.own {
			if held, _ := tryLock(filepath.Join(folder, name)); held != nil {
				dead[name] = held
				defer held.Close()
			}
		}
	}
	if len(dead) == 0 && !unknownToo {
		return
	}
	holders, err := messages.Ask(ctx, s.asker, housekeeper, messages.ListProcesses{})
	for i := 0; err == nil && i < len(holders.Processes); i++ {
		process := holders.Processes[i]
		_, missing := os.Lstat(filepath.Join(folder, process))
		if dead[process] != nil || unknownToo && process != s.own && errors.Is(missing, fs.ErrNotExist) {
			err = leave(ctx, s.asker, process)
		}
	}
	if err != nil {
		slog.Debug("the claims of stdio servers that died will be cut short later", "error", err)
		return
	}
	for _, held := range dead {
		held.release()
	}
}
