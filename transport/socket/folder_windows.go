package socket

import "io/fs"

// On Windows the folder inherits its access list, as the store beside it does.

func ours(fs.FileInfo) bool { return true }

func closed(fs.FileInfo) bool { return true }
