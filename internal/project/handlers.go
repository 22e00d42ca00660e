package project

import (
	"reflect"

	m "taskhelix/messages"
)

type handler func(*Project, m.Request) (m.Enveloped, error)

// handlers has the method that answers each request.
var handlers = map[reflect.Type]handler{}

func init() {
	handle((*Project).start)
	handle((*Project).status)
	handle((*Project).merge)
	handle((*Project).raiseSignal)
	handle((*Project).resume)
	handle((*Project).confirmDeletion)
	handle((*Project).prd)
	handle((*Project).trend)
	handle((*Project).writeLog)
	handle((*Project).listLog)

	handle((*Project).writeTasks)
	handle((*Project).deleteTasks)
	handle((*Project).listTasks)
	handle((*Project).getTasks)
	handle((*Project).neighbourhood)

	handle((*Project).pick)
	handle((*Project).complete)
	handle((*Project).fail)
	handle((*Project).release)
	handle((*Project).claimTask)
	handle((*Project).listClaims)
	handle((*Project).leave)

	handle((*Project).offerHandoff)
	handle((*Project).settleHandoff)
	handle((*Project).listHandoffs)
	handle((*Project).writeMemory)
	handle((*Project).listMemories)

	handle((*Project).startThread)
	handle((*Project).reportThread)
	handle((*Project).previewPrompt)
	handle((*Project).listThreads)
	handle((*Project).export)
}

func handle[Request m.ProjectRequest, Reply m.Enveloped](method func(*Project, Request) (Reply, error)) {
	handlers[reflect.TypeFor[Request]()] = func(p *Project, request m.Request) (m.Enveloped, error) {
		return method(p, request.(Request))
	}
}
