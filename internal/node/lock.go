package node

import (
	"os"
	"runtime"

	"github.com/gofrs/flock"
)

// A lock is a file that one process holds. The system frees it when that process dies.
type lock struct{ *flock.Flock }

// tryLock returns nil while another has the lock.
func tryLock(path string) (*lock, error) {
	file := flock.New(path)
	if locked, err := file.TryLock(); !locked {
		return nil, err
	}
	// The last holder may have removed the file between our opening and locking it.
	held, err := file.Stat()
	if named, missing := os.Stat(path); err != nil || missing != nil || !os.SameFile(held, named) {
		file.Close()
		return nil, err
	}
	return &lock{file}, nil
}

// release frees the lock and leaves no file behind.
func (l *lock) release() {
	stayed := os.Remove(l.Path()) != nil
	l.Close()
	if stayed && runtime.GOOS == "windows" { // it removes only files that nobody has open
		_ = os.Remove(l.Path())
	}
}
