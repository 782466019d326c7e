package jaas

import (
	"maps"
	"regexp"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]map[string]string{
		`a.B required;`: {},
		`a.B required username="u" password="p;=#//";`:       {"username": "u", "password": "p;=#//"},
		"a.B REQUIRED\n\tusername = 'u'\n password='\"' ; ":  {"username": "u", "password": `"`},
		`a.B required username=$Conn password=a-b_c.1;`:      {"username": "$Conn", "password": "a-b_c.1"},
		`a.B required password="q\"b\\n\t\101\477\z";`:       {"password": "q\"b\\n\tA'7z"},
		`a.B /* x */ optional password="" /**/; // trailing`: {"password": ""},
		`a.B required password="pässwörd" extension_a="b" ;`: {"password": "pässwörd", "extension_a": "b"},
	} {
		got, err := Parse(text)
		if err != nil || got.Module != "a.B" || !maps.Equal(got.Options, want) {
			t.Errorf("Parse(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestFaultsAreNamedWithoutQuoting(t *testing.T) {
	for text, want := range map[string]string{
		``:                                 "login module's class",
		`a.B password="hunter2";`:          `"required"`,
		`a.B required password="hunter2"`:  `closing ";"`,
		`a.B required password="hunter2;`:  "straight quotes",
		`a.B required password=“hunter2”;`: "straight quotes",
		`a.B required hunter2;`:            `name="value"`,
		`a.B required; hunter2 required;`:  "one login module",
	} {
		_, err := Parse(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%q) gave %v; want %q and no password", text, err, want)
		}
	}
}

var fixedMessage = regexp.MustCompile(`^(the closing ";" is missing: [a-z ,]+|expected [a-zA-Z ,;="']+ near character \d+)$`)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`a.B required u="x" p='y';`, `a required p="\1\"`, "/*/ #\n;", `\`, "pä\x00\n"} {
		f.Add(seed)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(text); err != nil && !fixedMessage.MatchString(err.Error()) {
			t.Errorf("the error may quote its input: %v", err)
		}
		login, err := Parse(`a.B required password="` + quote.Replace(text) + `";`)
		if err != nil || login.Options["password"] != text {
			t.Errorf("quoted %q came back as %q, %v", text, login.Options["password"], err)
		}
	})
}
