package kerberos

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

func write(t *testing.T, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	return string(data), err
}

func load(t *testing.T, text string) *Config {
	config, err := LoadConfig(readText, write(t, filepath.Join(t.TempDir(), "krb5.conf"), text))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.ContainsAny(err.Error(), "\x00\x05") {
		t.Errorf("got %q, want %q and none of a file's bytes", err, part)
	}
}

func TestConfigAsDistributionsShipIt(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "corp.conf"), "[libdefaults]\r\n default_realm = CORP.TEST\r\n[realms]\r\n CORP.TEST =\r\n {\r\n kdc = dc1.corp.test\r\n }\r\n")
	write(t, filepath.Join(dir, "corp.conf.rpmsave"), "[realms]\n OLD.TEST = {\n kdc = old\n}")
	config := load(t, "# Opt in to the system's crypto policies.\nincludedir "+dir+"\nincludedir /no/such\n"+`
[logging]
	default = FILE:/var/log/krb5libs.log
[libdefaults]
	dns_canonicalize_hostname = fallback
	qualify_shortname = ""
	dns_lookup_kdc = no ; ours are listed
	default_realm = LATER.TEST
	v4_name_convert = {
		host = {
			default_realm = NESTED.TEST
		}
	}
[realms]
	CORP.TEST = {
		kdc = tcp/dc2.corp.test:750 # the spare
		kdc = [::1]
		auth_to_local = RULE:[1:$1@$0](^.*@CORP\.TEST$)s/@.{1,9}//
	}*
[domain_realm]
	.Data.test = DATA.TEST
	one.data.test = ONE.TEST
`)
	library := config.forLibrary()
	got := fmt.Sprintln(library.LibDefaults.DefaultRealm, library.LibDefaults.DNSLookupKDC, config.enabled("dns_canonicalize_hostname"), len(library.Realms),
		library.Realms[0].KDC, config.realmOf("b.x.data.test"), config.realmOf("one.data.test"), config.realmOf("nodata.test") == "")
	if want := "CORP.TEST false true 1 [dc1.corp.test:88 dc2.corp.test:750 [::1]:88] DATA.TEST ONE.TEST true\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	_, err := LoadConfig(readText, write(t, filepath.Join(dir, "bad"), "[realms]\nkdc dc1\n"))
	wantError(t, err, "bad line 2")
}

func TestCachesThatCannotBeRead(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "primary"), "tktA\n")
	for name, want := range map[string]string{
		"KEYRING:persistent:1000": "of the type KEYRING, and ballast reads only FILE and DIR: run `export KRB5CCNAME=FILE:",
		"KCM:":                    "of the type KCM",
		"API:":                    "of the type API",
		"DIR:" + dir:              "no Kerberos ticket in " + dir + "/tktA",
		"FILE:" + dir + "/%{uid}": fmt.Sprint("no Kerberos ticket in ", dir, "/", os.Getuid()),
		write(t, filepath.Join(dir, "empty"), ""):                 "is damaged",
		write(t, filepath.Join(dir, "short"), "\x05\x04\x00\x0c"): "is damaged",
	} {
		t.Setenv("KRB5CCNAME", name)
		wantError(t, New(Options{Config: load(t, ""), ReadFile: os.ReadFile}).Prepare(t.Context()), want)
	}
}

func keytabOf(t *testing.T, kind int32, names ...string) string {
	table := keytab.New()
	for _, name := range names {
		if err := table.AddEntry(name, "A.TEST", "made-up", time.Now(), 1, kind); err != nil {
			t.Fatal(err)
		}
	}
	data, _ := table.Marshal()
	return string(data)
}

func TestKeytabFaults(t *testing.T) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	one := keytabOf(t, etypeID.AES128_CTS_HMAC_SHA1_96, "ops")
	for _, c := range []struct{ keytab, principal, kdc, want string }{
		{one[:len(one)-9], "ops", "", "is damaged"},
		{"ops", "ops", "", "is not a keytab"},
		{one, "ann", "", "holds no key of ann@A.TEST: set the principal to one that it holds: ops@A.TEST"},
		{keytabOf(t, etypeID.AES128_CTS_HMAC_SHA1_96, "ops", "ann"), "", "", "several principals"},
		{keytabOf(t, etypeID.RC4_HMAC, "ops"), "ops", "", "with an AES key"},
		{one, "", "", "no KDC of the realm A.TEST"},
		{one, "ops", free.Addr().String(), "does not answer at " + free.Addr().String()},
	} {
		text := "[libdefaults]\ndefault_realm = A.TEST\ndns_lookup_kdc = false\n"
		if c.kdc != "" {
			text += "[realms]\nA.TEST = {\nkdc = " + c.kdc + "\n}"
		}
		login := New(Options{Config: load(t, text), Principal: c.principal, Keytab: write(t, filepath.Join(t.TempDir(), "keytab"), c.keytab), ReadFile: os.ReadFile})
		wantError(t, login.Prepare(t.Context()), c.want)
	}
}
