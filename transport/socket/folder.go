package socket

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

const (
	socketName = "socket"
	// maxAddressBytes fits a socket's address on every system; the shortest has 104 bytes.
	maxAddressBytes = 100
)

// ErrNotPrivate means that other users could reach or replace a socket in the folder.
var ErrNotPrivate = errors.New("not a folder that is private to this user")

// MakeFolder makes a folder that only this user can enter, or checks the one that is there.
func MakeFolder(folder string) error {
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info, err := os.Lstat(folder); err == nil && info.IsDir() && ours(info) && !closed(info) {
		_ = os.Chmod(folder, 0o700) // checked below
	}
	return checkFolder(folder)
}

func checkFolder(folder string) error {
	info, err := os.Lstat(folder)
	if err == nil && (!info.IsDir() || !ours(info) || !closed(info)) {
		return fmt.Errorf("%s is %w", folder, ErrNotPrivate)
	}
	return err
}

// Listen makes the socket in a private folder, in place of any that is there.
// The caller must be the only process entitled to it.
func Listen(folder string) (net.Listener, error) {
	if err := MakeFolder(folder); err != nil {
		return nil, err
	}
	path := filepath.Join(folder, socketName)
	_ = os.Remove(path) // if it stays, listening fails
	listener, err := reach(folder, func(address *net.UnixAddr) (*net.UnixListener, error) { return net.ListenUnix("unix", address) })
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // its address may have been a short cut
	return &unlinking{listener, path}, nil
}

type unlinking struct {
	net.Listener
	path string
}

func (l *unlinking) Close() error { return errors.Join(l.Listener.Close(), os.Remove(l.path)) }

// Dial connects to the socket in a private folder.
func Dial(folder string) (net.Conn, error) {
	if err := checkFolder(folder); err != nil {
		return nil, err
	}
	return reach(folder, func(address *net.UnixAddr) (net.Conn, error) { return net.DialUnix("unix", nil, address) })
}

// reach gives use the socket's address. A path too long for one is cut short by a link that lasts
// for this call alone, so processes need agree on nothing but the folder.
func reach[T any](folder string, use func(*net.UnixAddr) (T, error)) (none T, err error) {
	if path := filepath.Join(folder, socketName); len(path) <= maxAddressBytes {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	for _, temp := range []string{os.TempDir(), "/tmp"} {
		var private string
		if private, err = os.MkdirTemp(temp, "taskhelix"); err != nil {
			continue
		}
		defer os.RemoveAll(private)
		link := filepath.Join(private, "d")
		path := filepath.Join(link, socketName)
		if err = os.Symlink(folder, link); err == nil && len(path) <= maxAddressBytes {
			return use(&net.UnixAddr{Net: "unix", Name: path})
		}
	}
	return none, errors.Join(fmt.Errorf("%s is too long a path for a socket, and no link to it could be made", folder), err)
}
