//go:build unix

package bolt

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner stops a compaction by root from locking the store's own user out.
func keepOwner(draft string, old fs.FileInfo) error {
	owner, ok := old.Sys().(*syscall.Stat_t)
	if !ok || os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(draft, int(owner.Uid), int(owner.Gid))
}
