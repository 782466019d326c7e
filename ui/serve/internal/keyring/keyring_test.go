package keyring

import (
	"bytes"
	"crypto/ed25519"
	"log"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
)

func keyOf(t *testing.T, seed byte) (ssh.PublicKey, string) {
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)).Public())
	if err != nil {
		t.Fatal(err)
	}
	return key, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func write(t *testing.T, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRolesHoweverTheFileWasSaved(t *testing.T) {
	key, line := keyOf(t, 1)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("operator " + line + " ops\r\n")
	for text, operator := range map[string]bool{
		line + " ops":             false,
		"viewer " + line + " ops": false,
		"restrict,pty,no-X11-forwarding " + line + " ops":   false,
		"\ufeff# team\r\n\r\n  Operator\t" + line + " ops ": true,
		"# team\roperator " + line + " ops\r":               true,
		"operator\u00a0" + line + " \x1b[2Jops":             true,
		wide:                                                true,
	} {
		ring, err := Open(write(t, t.TempDir()+"/keys", text), nil)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if holder, found := ring.Find(key); !found || holder.Operator != operator || holder.Name != "ops" {
			t.Errorf("%q gives %+v", text, holder)
		}
	}
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	_, line := keyOf(t, 1)
	_, other := keyOf(t, 2)
	for text, words := range map[string]string{
		"\n" + `from="10.0.0.0/8" ` + line:             `line 2: ballast does not enforce the option "from="`,
		`from="10.0.0.0/8" ` + strings.Fields(line)[1]: "line 1: expected",
		`expiry-time="20300101" ` + line:               "does not enforce",
		"cert-authority " + line:                       "does not enforce",
		"operator=no " + line:                          "does not enforce",
		"operater " + line:                             "does not enforce",
		"restrict " + line:                             "restrict,pty",
		"operator,viewer " + line:                      "either",
		"operator " + line + "\n" + line:               "line 2: this key is listed both",
		line + " ops" + other:                          "on the same line",
		line[:40] + "\n" + line[40:]:                   "line 1: expected",
		"# nobody":                                     "holds no key",
	} {
		if _, err := Open(write(t, t.TempDir()+"/keys", text), nil); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: got %v, want %q", text, err, words)
		}
	}
}

func TestSlipsInALaterEditAdmitNobodyNew(t *testing.T) {
	first, firstLine := keyOf(t, 1)
	second, secondLine := keyOf(t, 2)
	path := write(t, t.TempDir()+"/keys", firstLine+"\n"+secondLine)
	var logged strings.Builder
	ring, err := Open(path, log.New(&logged, "", 0))
	if err != nil {
		t.Fatal(err)
	}
	admits := func(when string, wantFirst, wantSecond bool) {
		_, gotFirst := ring.Find(first)
		if _, gotSecond := ring.Find(second); gotFirst != wantFirst || gotSecond != wantSecond {
			t.Errorf("%s: admitted %v and %v", when, gotFirst, gotSecond)
		}
	}
	write(t, path, firstLine+"\n"+`from="10.0.0.1" `+secondLine)
	admits("with a limit that is not enforced", true, false)
	if strings.Count(logged.String(), "line 2") != 1 {
		t.Errorf("logged %q", logged.String())
	}
	if err := os.Chmod(path, 0o666); err != nil {
		t.Fatal(err)
	}
	admits("when anyone can write it", false, false)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	admits("without the file", false, false)
	write(t, path, secondLine)
	admits("once it is back", false, true)
}
