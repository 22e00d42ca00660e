package postgres

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"taskhelix/persistence"
)

// A notice is its sender's id, one of these, and a scope or a message.
const (
	changed   = " changed "
	announced = " announced "
)

const reconnectDelay = 500 * time.Millisecond

func (s *Store) Announce(ctx context.Context, message []byte) error {
	if err := persistence.CheckAnnouncement(message); err != nil {
		return err
	}
	// A notification is not stored, so it need not wait for the disk.
	return s.query(ctx, statement{
		sql:  `SELECT pg_notify($1, $2), set_config('synchronous_commit', 'off', true)`,
		args: []any{s.channel, s.id + announced + string(message)}, into: []any{nil, nil},
	})
}

// The lock makes the notice wait for a commit that is still under way.
const unsureSQL = `SELECT pg_notify($2, $3) FROM (SELECT FROM taskhelix_heads WHERE scope = $1 FOR SHARE) AS settled`

// announceUnsure sends the notice of a failed commit, which may have been stopped just after its write.
func (s *Store) announceUnsure(scope string) {
	if _, planned := s.unsure.LoadOrStore(scope, nil); planned {
		return
	}
	go func() {
		if !sleep(s.life, reconnectDelay) {
			return
		}
		s.unsure.Delete(scope)
		if s.query(s.life, statement{sql: unsureSQL, args: []any{scope, s.channel, s.id + changed + scope}, into: []any{nil}}) != nil {
			s.announceUnsure(scope)
		}
	}()
}

// Follow hears of a commit from the commit's own statement, so its server need not outlive it.
func (s *Store) Follow(ctx context.Context, follower persistence.Follower) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	for {
		// A database may answer on the pool's connections and yet have none to spare. Then followers poll.
		if !s.listen(ctx, follower) && s.query(ctx, statement{sql: "SELECT"}) == nil {
			follower.Missed()
		}
		if !sleep(ctx, reconnectDelay) {
			return
		}
	}
}

// listen returns when its connection fails. Why does not matter: other calls report that.
func (s *Store) listen(ctx context.Context, follower persistence.Follower) (listened bool) {
	patiently := func(step func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, s.patience)
		defer cancel()
		return step(ctx)
	}
	var conn *pgx.Conn
	err := patiently(func(ctx context.Context) (err error) {
		config := s.pool.Config().ConnConfig // a copy
		config.RuntimeParams["application_name"] += " listener"
		conn, err = pgx.ConnectConfig(ctx, config)
		return err
	})
	if err != nil {
		return false
	}
	defer func() { _ = patiently(conn.Close) }()
	err = patiently(func(ctx context.Context) error {
		_, err := conn.Exec(ctx, "LISTEN "+pgx.Identifier{s.channel}.Sanitize())
		return err
	})
	if listened = err == nil; listened {
		follower.Missed()
	}
	for err == nil && ctx.Err() == nil {
		err = patiently(func(ctx context.Context) error {
			notice, err := conn.WaitForNotification(ctx)
			if notice != nil {
				s.deliver(notice.Payload, follower)
			}
			return err
		})
		if errors.Is(err, context.DeadlineExceeded) {
			err = patiently(conn.Ping) // a quiet connection may be a dead one
		}
	}
	return listened
}

func (s *Store) deliver(notice string, follower persistence.Follower) {
	if len(notice) < len(s.id) || strings.HasPrefix(notice, s.id) {
		return
	}
	if scope, ok := strings.CutPrefix(notice[len(s.id):], changed); ok {
		follower.Changed(scope)
	} else if message, ok := strings.CutPrefix(notice[len(s.id):], announced); ok {
		follower.Heard([]byte(message))
	}
}
