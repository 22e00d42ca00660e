//go:build unix

package main

import (
	"os"
	"os/signal"
	"syscall"

	"taskhelix/internal/node"
)

const suspendable = true

// leaveProcessGroup keeps this server running when its client's group is stopped: it may own the
// store for other clients. It still ends when its stdin closes. A group's leader is on its own already.
func leaveProcessGroup() { _, _ = syscall.Setsid() }

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// neverStopForInput makes a read of the terminal fail in a background job, rather than stop it.
func neverStopForInput() { signal.Ignore(syscall.SIGTTIN) }

// handOverOnSuspend makes Ctrl-Z hand the store over before it stops this process.
func handOverOnSuspend(n *node.Node) {
	signal.Ignore(syscall.SIGTTOU) // a line of the log must not stop a background job either
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	go func() {
		resume := func() {}
		for received := range signals {
			if resume(); received == syscall.SIGCONT {
				continue
			}
			if resume = n.Abstain(); len(signals) == 0 { // else a later signal has the last word
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			}
		}
	}()
}
