package web

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"taskhelix/messages"
)

// sessions outlast the process, and hold on every server of a store. A token is a key's name and its sealed secret,
// and the store keeps the seal. So neither gives the secret away, and signing out makes the token worthless.
type sessions struct{ asker messages.Asker }

var tokenPart = base64.RawURLEncoding

func sealer(seal string) (cipher.AEAD, error) {
	key := sha256.Sum256([]byte(seal))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func readToken(token string) (session messages.Session, sealed []byte, ok bool) {
	key, rest, ok := strings.Cut(token, "~")
	sealed, err := tokenPart.DecodeString(rest)
	return messages.Session{Key: key, Hash: messages.Hash(token)}, sealed, ok && err == nil
}

// open returns a new session's token.
func (s sessions) open(ctx context.Context, key, secret string) (string, error) {
	seal := rand.Text()
	box, err := sealer(seal)
	if err != nil {
		return "", err
	}
	token := key + "~" + tokenPart.EncodeToString(box.Seal(nil, nil, []byte(secret), nil))
	session, _, _ := readToken(token)
	_, err = s.asker.Ask(ctx, messages.Caller{}, messages.OpenSession{Session: session, Seal: seal})
	return token, err
}

// secret is empty unless the token's session is open.
func (s sessions) secret(ctx context.Context, token string) (string, error) {
	session, sealed, ok := readToken(token)
	if !ok {
		return "", nil
	}
	found, err := messages.Ask(ctx, s.asker, messages.Caller{}, messages.GetSession{Session: session})
	if err != nil || found.Seal == "" {
		return "", err
	}
	box, err := sealer(found.Seal)
	if err != nil {
		return "", err
	}
	secret, err := box.Open(nil, nil, sealed, nil)
	return string(secret), err
}

func (s sessions) close(ctx context.Context, token string) (err error) {
	if session, _, ok := readToken(token); ok {
		_, err = s.asker.Ask(ctx, messages.Caller{}, messages.CloseSession{Session: session})
	}
	return err
}
