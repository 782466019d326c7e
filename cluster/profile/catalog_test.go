package profile

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const settingsIntroduction = `# Client settings

What ballast does with each setting of Kafka's Java client and librdkafka, and with each JAAS option of Kafka, Strimzi and
AWS. [Connecting](connecting.md) says where to write them. A name that ends in ` + "`*`" + ` is a prefix.

| Treatment | Meaning |
|---|---|
| Honoured | It has its usual effect. Where values are listed, any other is refused |
| Ignored | It cannot weaken or change the login |
| Refused | Connecting without it would weaken or change the login. The error gives the line and the remedy |

A setting that is not listed is ignored, as are all those of producers, consumers, metrics, buffers and retries. One that
looks like a security setting is refused as a misspelling. A JAAS option that is not listed draws a warning, or is refused
if it begins with ` + "`aws`" + `.

<!-- Made from cluster/profile/catalog.go by: UPDATE=1 go test ./cluster/profile -run TestSettingsPage -->
`

func inCode(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

func (r rule) row() string {
	var keys, options []string
	for _, name := range r.names() {
		if option, ok := strings.CutPrefix(name, inJAAS); ok {
			options = append(options, option)
		} else {
			keys = append(keys, name)
		}
	}
	remedy := strings.ReplaceAll(r.remedy, "PATH", "`PATH`")
	for _, code := range []string{keyTokenURL + "=file:`PATH`", "AWS_REGION", "-X " + r.key + "="} {
		remedy = strings.ReplaceAll(remedy, code, "`"+strings.ReplaceAll(code, "`", "")+"`")
	}
	note := cmp.Or(r.note, inCode(strings.Fields(r.values)))
	switch {
	case remedy != "" && r.treatment == refused:
		note = strings.ToUpper(remedy[:1]) + remedy[1:]
	case remedy != "":
		note += ". For any other, " + strings.TrimPrefix(remedy, "ballast runs no Java class: ")
	}
	return fmt.Sprintf("| %s | %s | %s | %s |\n", inCode(keys), inCode(options), [...]string{"Honoured", "Ignored", "Refused"}[r.treatment], note)
}

func TestSettingsPage(t *testing.T) {
	page := settingsIntroduction
	for _, topic := range catalog {
		page += "\n## " + topic.title + "\n\n| Setting | JAAS option | Treatment | Notes |\n|---|---|---|---|\n"
		for _, r := range topic.rules {
			page += r.row()
		}
	}
	const path = "../../docs/settings.md"
	if os.Getenv("UPDATE") != "" {
		must(0, os.WriteFile(path, []byte(page), 0o644))
	}
	if string(must(os.ReadFile(path))) != page {
		t.Error("docs/settings.md is out of date: run this test with UPDATE=1")
	}
}

func TestCatalogIsObeyed(t *testing.T) {
	var seen []string
	for _, topic := range catalog {
		for _, r := range topic.rules {
			for _, name := range r.names() {
				if slices.Contains(seen, name) {
					t.Errorf("%s is listed twice", name)
				}
				if seen = append(seen, name); r.treatment == honoured && r.values == "" {
					continue
				}
				name = strings.ReplaceAll(name, "*", "any")
				option, line := "", name+"=odd"
				if rest, ok := strings.CutPrefix(name, inJAAS); ok {
					option, line = rest+"=odd", ""
				}
				sources := Sources{Bootstrap: "b", File: write(t, "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n"+
					keyJAAS+"="+plainModule+"username=ops password=hunter2 "+option+";\n"+line)}
				c, err := resolve(t, sources)
				if r.treatment == ignored {
					if err != nil || len(c.Warnings) > 0 {
						t.Errorf("%s is not ignored: %v", name, err)
					}
					continue
				}
				wantError(t, err, strings.TrimPrefix(name, inJAAS), r.remedy)
				if _, pair, ok := strings.Cut(r.remedy, "add -X "); ok {
					sources.Pairs = []string{pair}
					connect(t, sources)
				}
			}
		}
	}
}

// Release 979d39b connected with these.
func TestIdleSettingsStopNothing(t *testing.T) {
	for _, text := range []string{
		"sasl.kerberos.service.name=kafka\nsasl.login.read.timeout.ms=1000",
		plainPrefix + "sasl.username=ops\nsasl.password=x\nsasl.kerberos.keytab=/no/such\nsasl.kerberos.realm=A",
		plainPrefix + "sasl.username=ops\nsasl.password=x\n" + oauthModule + `clientId="ops";`,
	} {
		if c := connect(t, Sources{Bootstrap: "b", File: write(t, text)}); len(c.Warnings) > 0 {
			t.Errorf("%q draws %q", text, c.Warnings)
		}
	}
}

func TestAdminAPIWithoutCredentials(t *testing.T) {
	c := connect(t, Sources{Bootstrap: "b", Admin: "r", Pairs: append(plainLogin("SASL_SSL", password), "admin.auth=none")})
	if c.Admin.credentials.user != "" || c.Admin.credentials.token != nil {
		t.Error("the Admin API is given the Kafka connection's credentials")
	}
}
