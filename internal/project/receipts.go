package project

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"reflect"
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
	value := reflect.ValueOf(request)
	text := bytes.NewBuffer(make([]byte, 0, 256))
	text.WriteString(value.Type().Name())
	err := writeGiven(text, json.NewEncoder(text), value)
	sum := sha256.Sum256(text.Bytes())
	return sum[:16], err
}

// writeGiven leaves out empty fields, so that a receipt still fits once a later version has added one.
// Values go as JSON, which is the same whether or not they have crossed the local socket.
func writeGiven(text *bytes.Buffer, values *json.Encoder, v reflect.Value) (err error) {
	switch {
	case v.Kind() == reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			if field := v.Field(i); !isEmpty(field) {
				text.WriteString(v.Type().Field(i).Name)
				text.WriteByte(':')
				err = writeGiven(text, values, field)
			}
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		for i := 0; i < v.Len() && err == nil; i++ {
			text.WriteByte(',')
			err = writeGiven(text, values, v.Index(i))
		}
	default:
		return values.Encode(v.Interface())
	}
	text.WriteByte(';')
	return err
}

func isEmpty(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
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
