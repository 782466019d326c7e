package profile

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const rpkProfiles = `version: 7
globals:
    prompt: ""
current_profile: prod
profiles:
    - name: laptop
      kafka_api:
        brokers: localhost
      admin_api: {}
    - name: prod
      description: the one that matters
      kafka_api:
        brokers:
            - rp1:9093
            - rp2:9093
        tls:
            ca_file: CA
        sasl:
            user: ops
            password: ${env:hunter2-secret}
      admin_api:
        addresses:
            - rp1
            - https://admin.test
    - name: token
      kafka_api:
        brokers: [rp1:9092]
        tls: {}
        sasl: {mechanism: oauthbearer, password: "token:hunter2-secret"}
      admin_api:
        addresses: ["http://rp1:9644"]
        tls: {insecure_skip_verify: yes}
cloud_auth: []
`

// withRPKVariables hides those of whoever runs the tests.
func withRPKVariables(t *testing.T, variables string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "RPK_") || strings.HasPrefix(name, "REDPANDA_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	for pair := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func rpkText(t *testing.T) string {
	return strings.Replace(rpkProfiles, "CA", write(t, newCA("rpk").certPEM()), 1)
}

func TestRPKProfile(t *testing.T) {
	const prod = "[rp1:9093 rp2:9093] SASL_SSL SCRAM-SHA-256 [http://rp1:9644 https://admin.test:443] ops:${env:hunter2-secret}"
	for variables, want := range map[string]string{
		"":                   prod,
		"RPK_PROFILE=laptop": "[localhost:9092] PLAINTEXT [] ",
		"RPK_PROFILE=token":  "[rp1:9092] SASL_SSL OAUTHBEARER [https://rp1:9644] Bearer hunter2-secret",
		"RPK_BROKERS=a:1,b:2 REDPANDA_BROKERS=c:3 RPK_ADMIN_HOSTS=a:4 RPK_ADMIN_TLS_ENABLED= RPK_USER=me RPK_PASS=mine": "[a:1 b:2] SASL_SSL SCRAM-SHA-256 [https://a:4] me:mine",
		"RPK_TLS_ENABLED=false RPK_SASL_MECHANISM=scram-sha-512":                                                        strings.Replace(prod, "SSL SCRAM-SHA-256", "PLAINTEXT SCRAM-SHA-512", 1),
		"RPK_PROFILE=laptop RPK_TLS_INSECURE_SKIP_VERIFY=0":                                                             "[localhost:9092] SSL [] ",
	} {
		t.Run(variables, func(t *testing.T) {
			withRPKVariables(t, variables)
			c := connect(t, Sources{File: write(t, rpkText(t))})
			request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
			must(0, c.Admin.Authorize(request))
			credentials := request.Header.Get("Authorization")
			if user, password, ok := request.BasicAuth(); ok {
				credentials = user + ":" + password
			}
			if got := fmt.Sprint(c.Bootstrap, " ", c.security(), " ", c.Admin.URLs, " ", credentials); got != want || len(c.Warnings) > 1 {
				t.Errorf("got  %s\nwant %s\nwarnings %q", got, want, c.Warnings)
			}
		})
	}
}

func TestRPKsAdminAPIDoesNotShareTheCertificates(t *testing.T) {
	withRPKVariables(t, "")
	c := connect(t, Sources{File: write(t, rpkText(t))})
	if own := c.tls.base.RootCAs; own == nil || own.Equal(c.Admin.TLS.RootCAs) {
		t.Errorf("the CA of the Kafka API is %v, and that of the Admin API %v", own, c.Admin.TLS.RootCAs)
	}
}

func TestRPKFileAsPeopleSaveIt(t *testing.T) {
	withRPKVariables(t, "RPK_PROFILE=laptop")
	for name, text := range map[string]string{
		"Windows":            "\ufeff" + strings.ReplaceAll(rpkProfiles, "\n", "\r\n"),
		"JSON":               `{"version":7,"current_profile":"x","profiles":[{"name":"laptop","kafka_api":{"brokers":["localhost"]}}]}`,
		"no current profile": strings.Replace(rpkProfiles, "current_profile: prod\n", "", 1),
	} {
		if c := connect(t, Sources{File: write(t, text)}); fmt.Sprint(c.Bootstrap) != "[localhost:9092]" {
			t.Errorf("%s: brokers = %v", name, c.Bootstrap)
		}
	}
}

func TestRPKFaultsNameTheirPlace(t *testing.T) {
	for _, tc := range []struct{ variables, old, edit, want string }{
		{"RPK_PROFILE=prd", "", "", `no profile "prd": set RPK_PROFILE to one of "laptop", "prod", "token"`},
		{"", "current_profile: prod", `current_profile: ""`, "no current_profile"},
		{"", "ca_file: ", "ca_file: /missing", "line 17: kafka_api.tls.ca_file"},
		{"", "user: ops", "mechanism: CLOUD-OIDC", "line 19: kafka_api.sasl.mechanism"},
		{"", "user: ops", "\tuser: ops", "line 19"},
		{"", "tls: {}", "tls: hunter2-secret", "line 28"},
		{"RPK_TLS_ENABLED=maybe", "", "", "RPK_TLS_ENABLED: expected true or false"},
		{"RPK_ADMIN_HOSTS=ftp://rp1", "", "", "the environment: RPK_ADMIN_HOSTS"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			withRPKVariables(t, tc.variables)
			_, err := resolve(t, Sources{File: write(t, strings.Replace(rpkText(t), tc.old, tc.edit, 1))})
			wantError(t, err, tc.want)
		})
	}
}

func TestFindRPK(t *testing.T) {
	withRPKVariables(t, "")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	if _, _, ok := FindRPK(); ok {
		t.Error("found a file that is not there")
	}
	want := filepath.Join(must(os.UserConfigDir()), "rpk", "rpk.yaml")
	must(0, os.MkdirAll(filepath.Dir(want), 0o700))
	must(0, os.WriteFile(want, []byte(rpkProfiles), 0o600))
	if path, name, ok := FindRPK(); !ok || path != want || name != "prod" {
		t.Errorf("found %q, %q, %v", path, name, ok)
	}
}
