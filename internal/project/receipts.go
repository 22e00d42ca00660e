package project

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	m "taskhelix/messages"
)

const (
	// ReceiptLife is how long a request id is remembered.
	ReceiptLife = 24 * time.Hour
	// A transport retries within seconds, but its process may have been suspended meanwhile.
	mintedReceiptLife = time.Hour
)

// ErrRequestIDReused refuses a repeat that is not the same call.
var ErrRequestIDReused = m.Conflict.Errorf("This request_id was already used with other arguments. Use a new one for each new call.")

// ReceiptKey is the key of the paged record that a caller's request id leaves in a project.
func ReceiptKey(caller m.Caller) string {
	sum := sha256.Sum256([]byte(identityOf(caller) + "\x00" + caller.RequestID))
	return string(receiptKind) + string(sum[:16])
}

// An openReceipt is empty for a call with no request id.
type openReceipt struct {
	key     string
	request []byte
	replay  m.Enveloped // the first reply, if this call is a repeat
}

func (p *Project) openReceipt() (r openReceipt, err error) {
	caller, request := p.call.Caller, p.call.Request
	if caller.RequestID == "" || !request.Writes() {
		return r, nil
	}
	r.key = ReceiptKey(caller)
	if !caller.Minted { // a minted id is never used for anything else
		if r.request, err = fingerprint(request); err != nil {
			return r, err
		}
	}
	first := lookUp[receipt](p, r.key)
	if first == nil || first.ExpiresAt <= p.now {
		return r, nil
	}
	if !bytes.Equal(first.Request, r.request) {
		return r, ErrRequestIDReused
	}
	r.replay = request.NewReply().(m.Enveloped)
	return r, json.Unmarshal(first.Reply, r.replay)
}

func fingerprint(request m.Request) ([]byte, error) {
	if pick, ok := request.(m.PickTask); ok {
		pick.WaitSeconds = 0 // a retry waits only for the time that is left
		request = pick
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%T", request)
	err := json.NewEncoder(hash).Encode(request)
	return hash.Sum(nil)[:16], err
}

func (p *Project) keepReceipt(r openReceipt, reply m.Enveloped, changed bool) error {
	life := ReceiptLife
	if p.call.Caller.Minted {
		life = mintedReceiptLife
	}
	if r.key == "" || p.call.Caller.Minted && !changed {
		return nil
	}
	data, err := json.Marshal(reply)
	expires := p.now.Add(life)
	p.recordUntil(r.key, &receipt{Request: r.request, Reply: data, ExpiresAt: expires}, expires.Std())
	return err
}
