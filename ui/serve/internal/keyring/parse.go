package keyring

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"ballast/cluster"
)

// met are OpenSSH's options that hold for every key anyway.
var met = []string{"no-port-forwarding", "no-agent-forwarding", "no-x11-forwarding", "no-user-rc", "pty"}

// parse returns the keys of the sound lines, and the faults of the others. A fault never quotes its line, which may be
// a secret pasted by mistake.
func parse(path, text string) (holders, error) {
	found := holders{}
	if strings.Contains(text, "PRIVATE KEY-----") {
		return found, fmt.Errorf("%s holds a private key; it takes public ones, from files that end in .pub", path)
	}
	var faults []error
	for i, line := range strings.Split(strings.ReplaceAll(text, "\r", "\n"), "\n") {
		// Joining files that each begin with a byte order mark leaves one in the middle.
		line = strings.TrimSpace(strings.NewReplacer("\ufeff", "", "\u00a0", " ").Replace(line))
		if line == "" || line[0] == '#' {
			continue
		}
		holder, err := parseLine(line)
		if err == nil {
			err = found.add(holder)
		}
		const shown = 5
		if err != nil && len(faults) < shown {
			faults = append(faults, fmt.Errorf("%s, line %d: %w", path, i+1, err))
		}
	}
	return found, errors.Join(faults...)
}

func (h holders) add(holder Holder) error {
	earlier, twice := h[holder.Fingerprint]
	if !twice {
		h[holder.Fingerprint] = holder
	} else if earlier.Operator != holder.Operator {
		earlier.Operator = false
		h[holder.Fingerprint] = earlier
		return errors.New("this key is listed both as an operator and as a viewer; keep one line")
	}
	return nil
}

func parseLine(line string) (Holder, error) {
	key, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	// The parser skips the field before the key unread, even if it is an option and not the key's type.
	if err != nil || !slices.Contains(strings.Fields(strings.TrimSuffix(line, comment)), key.Type()) {
		return Holder{}, errors.New("expected [operator] TYPE KEY [NAME] on one line, such as: operator ssh-ed25519 AAAAC3Nz... ops@bastion")
	}
	if _, isCertificate := key.(*ssh.Certificate); isCertificate {
		return Holder{}, errors.New("this is a certificate, whose limits ballast does not enforce; list the plain public key")
	}
	if strings.Contains(comment, " AAAA") {
		return Holder{}, errors.New("two keys are on the same line; give each its own line")
	}
	operator, err := readOptions(options)
	return Holder{Name: cluster.Plain(comment), Fingerprint: ssh.FingerprintSHA256(key), Operator: operator}, err
}

// readOptions refuses any limit that ballast would not keep: whoever wrote it relies on it.
func readOptions(options []string) (operator bool, err error) {
	names := make([]string, len(options))
	for i, option := range options {
		name, _, hasValue := strings.Cut(strings.ToLower(option), "=")
		if names[i] = name; hasValue {
			names[i] += "="
		}
	}
	for _, name := range names {
		switch {
		case name == "operator" && slices.Contains(names, "viewer"):
			return false, errors.New("a key is either an operator or a viewer")
		case name == "restrict" && !slices.Contains(names, "pty"):
			return false, errors.New("restrict forbids the terminal that the console needs; write restrict,pty")
		case name != "operator" && name != "viewer" && name != "restrict" && !slices.Contains(met, name):
			return false, fmt.Errorf("ballast does not enforce the option %.30q; remove it (ballast's own options are operator and viewer)", name)
		}
	}
	return slices.Contains(names, "operator"), nil
}
