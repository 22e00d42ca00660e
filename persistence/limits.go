package persistence

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The limits that every store applies, so that what one holds fits in any other.
const (
	MaxName = 255  // bytes in the name of a scope or a group
	MaxKey  = 2000 // bytes in a record's key; PostgreSQL's indexes take little more
)

// ErrClosed is what a store answers after Close.
var ErrClosed = errors.New("the store is closed")

// ValidName reports whether a scope or a group can have this name.
func ValidName(name string) bool {
	return len(name) <= MaxName && utf8.ValidString(name) && strings.IndexByte(name, 0) < 0
}

// CheckCommit refuses what no store takes.
func CheckCommit(scope string, batch Batch) error {
	if scope == "" || !ValidName(scope) || !ValidName(batch.Group) {
		return fmt.Errorf("a scope needs a name, and the names of scopes and groups are at most %d bytes of text", MaxName)
	}
	for _, record := range batch.Records {
		if len(record.Key) > MaxKey {
			return fmt.Errorf("a key in scope %s has %d bytes; the limit is %d", scope, len(record.Key), MaxKey)
		}
		if len(record.Value) == 0 {
			return fmt.Errorf("record %q in scope %s has no value", record.Key, scope)
		}
	}
	return nil
}

// CheckAnnouncement refuses what no shared store delivers.
func CheckAnnouncement(message []byte) error {
	if len(message) > MaxAnnouncement || !utf8.Valid(message) || strings.IndexByte(string(message), 0) >= 0 {
		return fmt.Errorf("an announcement is at most %d bytes of text", MaxAnnouncement)
	}
	return nil
}
