// Package keyring reads an authorized-keys file, and follows its changes.
package keyring

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"sync"

	"golang.org/x/crypto/ssh"

	"ballast/cluster/clusterfile"
)

// Holder is whoever holds an authorized key.
type Holder struct {
	Name        string // the key's comment
	Fingerprint string
	Operator    bool
}

// String is how journals and logs name the holder. The comment is the file's, which a client cannot choose.
func (h Holder) String() string {
	if h.Name == "" {
		return h.Fingerprint
	}
	return h.Name + " (" + h.Fingerprint + ")"
}

// holders is keyed by fingerprint.
type holders map[string]Holder

// Ring is safe for concurrent use.
type Ring struct {
	path string
	log  *log.Logger

	mu        sync.Mutex
	text      []byte
	holders   holders
	complaint string // the last one logged
}

// Open reads the file, which must have at least one key and no faulty line.
func Open(path string, logger *log.Logger) (*Ring, error) {
	r := &Ring{path: path, log: logger}
	if err := r.load(); err != nil {
		return nil, err
	}
	if len(r.holders) == 0 {
		return nil, fmt.Errorf("%s holds no key, so nobody could get in; add a line such as the one in ~/.ssh/id_ed25519.pub", path)
	}
	return r, nil
}

// Find looks a key up in the file as it is now. A faulty line admits nobody and spoils no other, and a file that
// cannot be read admits nobody at all: a slip while removing a key must not keep it valid.
func (r *Ring) Find(key ssh.PublicKey) (Holder, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.load(); err != nil && err.Error() != r.complaint {
		r.complaint = err.Error()
		r.log.Print(err)
	}
	holder, found := r.holders[ssh.FingerprintSHA256(key)]
	return holder, found
}

func (r *Ring) load() error {
	text, err := read(r.path)
	if err != nil {
		r.text, r.holders = nil, nil
		return fmt.Errorf("authorized keys: %w", err)
	}
	if r.holders != nil && bytes.Equal(text, r.text) {
		return nil
	}
	r.text, r.complaint = text, ""
	r.holders, err = parse(r.path, string(text))
	return err
}

func read(path string) ([]byte, error) {
	if path == "" {
		return nil, errors.New("no file is named")
	}
	const maxSize = 16 << 20
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		return nil, fmt.Errorf("%s must be a plain file of at most 16 MiB, since it is read again at each login", path)
	case info.Mode().Perm()&0o002 != 0:
		return nil, fmt.Errorf("any user can write to %s; run chmod o-w on it", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return clusterfile.DecodeText(text)
}
