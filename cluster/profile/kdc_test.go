package profile_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ballast/cluster/clustertest"
)

// The brokers are in realm, which trusts the users of staffRealm.
const realm, staffRealm = "BALLAST.TEST", "STAFF.TEST"

// kdc is MIT's KDC on a loopback port, with DNS look-ups off. The test's environment names it.
type kdc struct{ dir, addr string }

func (k kdc) path(name string) string { return filepath.Join(k.dir, name) }

func startKDC(t *testing.T) kdc {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	if _, err := exec.LookPath("krb5kdc"); err != nil {
		t.Fatal("this test needs Debian's krb5-kdc, krb5-admin-server and krb5-user")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	k := kdc{dir: t.TempDir(), addr: free.Addr().String()}
	check(t, os.Mkdir(k.path("conf.d"), 0o700))
	for name, text := range map[string]string{
		"krb5.conf": "includedir DIR/conf.d\n\n[libdefaults]\n default_realm = REALM\n dns_lookup_kdc = false\n dns_lookup_realm = false\n" +
			" dns_canonicalize_hostname = false\n rdns = false\n udp_preference_limit = 1\n",
		"conf.d/realm": "[realms]\n REALM = {\n  kdc = ADDR\n }\n STAFF = {\n  kdc = ADDR\n }\n",
		"kdc.conf": "[kdcdefaults]\n kdc_listen = ADDR\n kdc_tcp_listen = ADDR\n[logging]\n kdc = FILE:DIR/log\n" +
			"[realms]\n REALM = {\n  database_name = DIR/db\n  key_stash_file = DIR/stash\n  max_renewable_life = 1d\n" +
			"  default_principal_flags = +preauth\n  supported_enctypes = aes256-cts:normal aes128-cts:normal aes256-sha2:normal\n }\n" +
			" STAFF = {\n  database_name = DIR/staff-db\n  key_stash_file = DIR/staff-stash\n  default_principal_flags = +preauth\n }\n",
	} {
		check(t, os.WriteFile(k.path(name), []byte(strings.NewReplacer("DIR", k.dir, "REALM", realm, "STAFF", staffRealm, "ADDR", k.addr).Replace(text)), 0o600))
	}
	t.Setenv("KRB5_CONFIG", k.path("krb5.conf"))
	t.Setenv("KRB5_KDC_PROFILE", k.path("kdc.conf"))
	t.Setenv("KRB5CCNAME", "FILE:"+k.path("default.cache"))
	t.Setenv("JAVA_TOOL_OPTIONS", "-Djava.security.krb5.conf="+k.path("krb5.conf"))
	for _, name := range []string{realm, staffRealm} {
		run(t, "kdb5_util", "create", "-s", "-P", "made-up", "-r", name)
		run(t, "kadmin.local", "-r", name, "addprinc", "-pw", "made-up", "-e", "aes256-cts:normal", "krbtgt/"+realm+"@"+staffRealm)
	}
	run(t, "kadmin.local", "-r", staffRealm, "addprinc", "-randkey", "ann@"+staffRealm)
	run(t, "kadmin.local", "-r", staffRealm, "ktadd", "-k", k.path("ann.keytab"), "ann@"+staffRealm)

	free.Close()
	server := exec.CommandContext(t.Context(), "krb5kdc", "-n", "-r", realm, "-r", staffRealm)
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	clustertest.Eventually(t, "the KDC", func() error {
		conn, err := net.Dial("tcp", k.addr)
		if err == nil {
			conn.Close()
		}
		return err
	})
	return k
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	_, err := clustertest.Output(clustertest.Command(t, program, args...))
	check(t, err)
}

// add makes a principal, and returns the path of its keytab.
func (k kdc) add(t *testing.T, name string, options ...string) string {
	run(t, "kadmin.local", append(append([]string{"addprinc", "-randkey"}, options...), name)...)
	keytab := k.path(strings.ReplaceAll(name, "/", "-") + ".keytab")
	run(t, "kadmin.local", "ktadd", "-norandkey", "-k", keytab, name)
	return keytab
}

// kinit returns the path of a cache with a ticket of a principal that add made.
func (k kdc) kinit(t *testing.T, name, cache string, options ...string) string {
	run(t, "kinit", append(options, "-k", "-t", k.path(name+".keytab"), "-c", k.path(cache), name)...)
	return k.path(cache)
}

// issued counts the tickets that a client was given for a service.
func (k kdc) issued(t *testing.T, client, service string) (count int) {
	log, err := os.ReadFile(k.path("log"))
	check(t, err)
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, "ISSUE") && strings.Contains(line, fmt.Sprintf(" %s@%s for %s", client, realm, service)) {
			count++
		}
	}
	return count
}
