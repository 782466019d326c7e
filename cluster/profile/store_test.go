package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestAddUseRemove(t *testing.T) {
	store := newStore(t)
	t.Chdir(filepath.Dir(write(t, password)))
	p := must(FromSources(Sources{Bootstrap: "b1,b2", ReadOnly: true, Pairs: plainLogin("SASL_SSL", "${file:file}")}))
	p.AddressMap = map[string]string{"b1:9092": "localhost:19091"}
	must(0, store.Add("prod", p, false))
	wantError(t, store.Add("prod", p, false), "exists")
	must(0, store.Add("prod", p, true))
	must(0, store.Add("123", must(FromSources(Sources{Bootstrap: "s", Pairs: plainLogin("SASL_SSL", "${env:TEST_UNSET}")})), false))
	must(0, store.Use("prod"))
	wantError(t, store.Use("stage"), "there are 123, prod")

	t.Chdir(t.TempDir())
	c := connect(t, Sources{Store: store})
	if c.Name != "prod" || !c.ReadOnly || c.login.password.reveal() != password || c.route("b1:9092") != "localhost:19091" {
		t.Errorf("read back %#v", c)
	}
	text := string(must(os.ReadFile(store.Path)))
	if mode := must(os.Stat(store.Path)).Mode(); mode != 0o600 || strings.Contains(text, password) || !strings.HasPrefix(text, "version: 1\n") {
		t.Errorf("mode %v, text:\n%s", mode, text)
	}

	must(0, store.Remove("prod"))
	if config := must(store.Load()); config.Current != "" || fmt.Sprint(config.Names()) != "[123]" {
		t.Errorf("after Remove: %+v", config)
	}
	wantError(t, store.Remove("prod"), "no profile")
}

func TestAddRefusesWhatCannotWork(t *testing.T) {
	store := newStore(t)
	_, err := FromSources(Sources{Bootstrap: "b", Pairs: plainLogin("SASL_SSL", password)})
	wantError(t, err, "sasl.password=${env:NAME}")
	wantError(t, store.Add("a b", Profile{Bootstrap: Addresses{"b"}}, false), "cannot name a profile")
	wantError(t, store.Add("a", Profile{}, false), "no address")
	wantError(t, store.Add("a", Profile{File: "/no/such"}, false), "cannot read /no/such")
	unset := must(FromSources(Sources{Bootstrap: "b:x", Pairs: plainLogin("SASL_SSL", "${env:TEST_UNSET}")}))
	wantError(t, store.Add("a", unset, false), "not host:port")
	if _, err := os.Stat(store.Path); err == nil {
		t.Error("a refused profile was saved")
	}
}

func TestChangesKeepCommentsAndLinks(t *testing.T) {
	target := write(t, utf16LE("# ask before editing\r\nprofiles:\r\n  a: # the old one\r\n    bootstrap: b1, b2\r\n"))
	store := Store{Path: filepath.Join(t.TempDir(), "link")}
	must(0, os.Symlink(target, store.Path))
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() { must(0, store.Add(fmt.Sprint("p", i), Profile{Bootstrap: Addresses{"b"}}, false)) })
	}
	group.Wait()
	text, config := string(must(os.ReadFile(target))), must(store.Load())
	if len(config.Profiles) != 9 || len(config.Profiles["a"].Bootstrap) != 2 || !strings.Contains(text, "# ask before editing") || !strings.Contains(text, "# the old one") {
		t.Errorf("the file is now:\n%s", text)
	}
}

func TestAFaultyConfigIsNamedAndKept(t *testing.T) {
	for text, want := range map[string]string{
		"version: 2\nfuture: 1":                            "upgrade ballast",
		"profiles:\n  a:\n    readonly: true":              "line 3: unknown field readonly",
		"profiles:\n  a:\n    settings: hunter2":           "line 3: this kind of value",
		"profiles:\n  a:\n    settings: {p: *hunter2}":     "in quotes",
		"profiles:\n  a:\n    settings: {p: [hunter2]}":    "one value",
		"profiles:\n  a: {theme: x}\n  a: {theme: y}":      "already defined",
		"profiles:\n\ta: 1":                                "line 2: a tab",
		"current: a\n---\nprofiles: {a: {read-only: yes}}": "more than one YAML document",
	} {
		store := Store{Path: write(t, text)}
		wantError(t, store.Add("b", Profile{Bootstrap: Addresses{"b"}}, false), store.Path, want)
		if after := string(must(os.ReadFile(store.Path))); after != text {
			t.Errorf("%q became %q", text, after)
		}
		connect(t, Sources{Store: store, Bootstrap: "b"}) // naming a cluster does not need the file
	}
}

func TestAnExposedSecretDrawsAWarning(t *testing.T) {
	store := Store{Path: write(t, "profiles: {a: {bootstrap: b, admin: r, settings: {admin.token: x}}}")}
	if c := connect(t, Sources{Store: store, Profile: "a"}); len(c.Warnings) != 0 {
		t.Errorf("at mode 0600: %q", c.Warnings)
	}
	must(0, os.Chmod(store.Path, 0o644))
	if c := connect(t, Sources{Store: store, Profile: "a"}); len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], "chmod 600") {
		t.Errorf("at mode 0644: %q", c.Warnings)
	}
}
