//go:build unix

package socket

import (
	"io/fs"
	"os"
	"syscall"
)

func ours(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

func closed(info fs.FileInfo) bool { return info.Mode().Perm()&0o077 == 0 }
