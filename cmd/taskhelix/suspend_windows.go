package main

import (
	"syscall"

	"taskhelix/internal/node"
)

// Windows has no job control.
const suspendable = false

func leaveProcessGroup() {}

func neverStopForInput() {}

func ownSession() *syscall.SysProcAttr { return nil }

func handOverOnSuspend(*node.Node) {}
