package httpserver

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"strings"

	"taskhelix/messages"
)

// keys tells who holds a secret.
type keys struct {
	asker messages.Asker
	// own is the digest of the secret that this process checks itself, if any, and owner is its holder.
	own   []byte
	owner messages.Caller
	only  bool // no stored key signs in
}

type identity struct {
	caller  messages.Caller
	limited bool // to some projects
}

func newKeys(config Config) keys {
	k := keys{asker: config.Asker}
	secret := config.RootKey
	k.owner = messages.Caller{Key: messages.RootKey, KeyHash: messages.Hash(secret), Agent: messages.RootKey}
	if config.DashboardToken != "" {
		secret, k.owner, k.only = config.DashboardToken, messages.Caller{Local: true}, true
	}
	if secret != "" {
		digest := sha256.Sum256([]byte(secret))
		k.own = digest[:]
	}
	return k
}

func bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

var errNoKey = messages.Forbidden.Errorf(`The key is missing, unknown or revoked. Send a valid one in the header "Authorization: Bearer KEY".`)

// identify fails with errNoKey unless the secret is a key's, or the server has no keys.
func (k *keys) identify(ctx context.Context, secret string) (identity, error) {
	digest := sha256.Sum256([]byte(secret))
	if subtle.ConstantTimeCompare(digest[:], k.own) == 1 {
		return identity{caller: k.owner}, nil
	}
	if k.only {
		return identity{}, errNoKey
	}
	var hash string
	if secret != "" {
		hash = hex.EncodeToString(digest[:])
	}
	found, err := messages.Ask(ctx, k.asker, messages.Caller{}, messages.Authenticate{Hash: hash})
	switch {
	case err != nil:
		return identity{}, err
	case found.Key != nil:
		return identity{messages.Caller{Key: found.Key.Name, KeyHash: hash, Agent: found.Key.Name}, len(found.Key.Projects) > 0}, nil
	case found.Required || k.own != nil:
		return identity{}, errNoKey
	}
	return identity{}, nil
}

// required reports whether callers need a key, which becomes true when the first one is created.
func (k *keys) required(ctx context.Context) (bool, error) {
	if k.own != nil {
		return true, nil
	}
	_, err := k.identify(ctx, "")
	if messages.Forbidden.Is(err) {
		return true, nil
	}
	return false, err
}

// person is identify for the dashboard.
func (k *keys) person(ctx context.Context, secret string) (messages.Caller, error) {
	who, err := k.identify(ctx, secret)
	who.caller.Person = err == nil
	return who.caller, err
}
