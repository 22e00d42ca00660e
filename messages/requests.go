package messages

// Requests has one of each request, for transports that send them by the name of their type.
var Requests = []Request{
	StartProject{}, GetStatus{}, ListProjects{}, MergeProject{}, RaiseSignal{}, ResumeProject{},
	DeleteProject{}, GetPRD{}, ExportProject{}, GetTrend{}, WriteLog{}, ListLog{},
	WriteTasks{}, DeleteTasks{}, ListTasks{}, GetTasks{}, GetGraph{},
	PickTask{}, CompleteTask{}, FailTask{}, ReleaseTask{}, ClaimTask{}, ListClaims{},
	OfferHandoff{}, SettleHandoff{}, ListHandoffs{}, WriteMemory{}, ListMemories{},
	StartThread{}, ReportThread{}, PreviewPrompt{}, ListThreads{},
	Authenticate{}, CreateKey{}, RevokeKey{}, ListKeys{}, Charge{}, SetBudget{}, GetBudget{}, ListBudgets{},
	OpenSession{}, GetSession{}, CloseSession{}, Tell{}, Hear{},
	Watch{}, GetStats{}, Ping{}, ListProcesses{}, Leave{}, Backup{}, Compact{}, Check{},
}
