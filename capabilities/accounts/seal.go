package accounts

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

var errUnreadable = errors.New("it was encrypted under another accounts.key, or is damaged")

// sealer encrypts with AES-256-GCM, under the SHA-256 of the key's text. A sealed value is
// the nonce, ciphertext and tag in base64, bound to its row's label. That is a stored format.
type sealer struct {
	key, keyFile string

	mu   sync.Mutex
	aead cipher.AEAD
}

func (s *sealer) seal(label string, value any) (string, error) {
	aead, err := s.cipher(true)
	if err != nil {
		return "", err
	}
	plain, err := json.Marshal(value)
	return base64.StdEncoding.EncodeToString(aead.Seal(nil, nil, plain, []byte(label))), err
}

func (s *sealer) open(label, sealed string, into any) error {
	aead, err := s.cipher(false)
	if errors.Is(err, fs.ErrNotExist) {
		return errUnreadable
	} else if err != nil {
		return err
	}
	box, _ := base64.StdEncoding.DecodeString(sealed) // damage fails below
	plain, err := aead.Open(nil, nil, box, []byte(label))
	if err != nil {
		return errUnreadable
	}
	return json.Unmarshal(plain, into)
}

func (s *sealer) cipher(create bool) (cipher.AEAD, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.aead != nil {
		return s.aead, nil
	}
	key := strings.TrimSpace(s.key)
	if key == "" {
		var err error
		if key, err = readKey(s.keyFile, create); err != nil {
			return nil, fmt.Errorf("the key of the accounts: %w", err)
		}
	}
	sum := sha256.Sum256([]byte(key))
	block, err := aes.NewCipher(sum[:])
	if err == nil {
		s.aead, err = cipher.NewGCMWithRandomNonce(block)
	}
	return s.aead, err
}

// readKey returns the file's text, which also works as accounts.key.
func readKey(file string, create bool) (string, error) {
	if file == "" {
		return "", errors.New("set accounts.key")
	}
	text, err := os.ReadFile(file)
	if create && errors.Is(err, fs.ErrNotExist) {
		if err = createKey(file); err == nil {
			text, err = os.ReadFile(file)
		}
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if err == nil && key == "" {
		err = fmt.Errorf("%s is empty: restore it, or remove it and connect the accounts again", file)
	}
	return key, err
}

// createKey links a finished draft into place, so that two processes agree on one whole key.
func createKey(file string) error {
	draft, err := os.CreateTemp(filepath.Dir(file), ".key-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + rand.Text() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), file); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := os.Open(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
