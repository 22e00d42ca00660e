//go:build !unix

package bolt

import "io/fs"

// keepOwner has nothing to do where a new file takes its folder's permissions.
func keepOwner(string, fs.FileInfo) error { return nil }
