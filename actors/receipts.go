package actors

import "taskhelix/internal/project"

// readReceipts reads a batch's receipts in one trip to a shared store. With a trip for each,
// a large batch would be so slow that other servers always committed first.
func (a *projectActor) readReceipts(calls []*projectCall) map[string][]byte {
	if a.shared == nil || len(calls) < 2 {
		return nil
	}
	var keys []string
	for _, c := range calls {
		if c.work.Caller.RequestID != "" {
			keys = append(keys, project.ReceiptKey(c.work.Caller))
		}
	}
	if len(keys) < 2 {
		return nil
	}
	values, err := a.reader(a.id)(keys)
	if err != nil {
		return nil // each call then meets the failure itself
	}
	receipts := make(map[string][]byte, len(keys))
	for i, key := range keys {
		receipts[key] = values[i]
	}
	return receipts
}

// read is the project.Reader of the actor's own state.
func (a *projectActor) read(keys []string) ([][]byte, error) {
	if len(keys) == 1 {
		if receipt, ok := a.receipts[keys[0]]; ok {
			return [][]byte{receipt}, nil
		}
	}
	return a.reader(a.id)(keys)
}
