package profile

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	iamFile = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=AWS_MSK_IAM\n" + keyClientHandler + "=software.amazon.msk.auth.iam.IAMClientCallbackHandler\n" +
		keyJAAS + "=software.amazon.msk.auth.iam.IAMLoginModule required "
	iamOAuthFile = oauthFile + keyLoginHandler + "=software.amazon.msk.auth.iam." + iamTokenHandler + "\n" +
		keyClientHandler + "=software.amazon.msk.auth.iam." + iamTokenHandler + "\n" + oauthModule
	mskBroker = "b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com:9098"
	testRole  = "arn:aws:iam::123456789012:role/oncall"
)

// secretOf gives the made-up secret of each made-up key.
func secretOf(key string) string { return "hunter2/" + key }

// amazon stands in for STS, and keeps AWS's libraries from this machine's credentials and from any other server.
type amazon struct {
	mu    sync.Mutex
	asked []string
	life  time.Duration
}

func isolateAWS(t *testing.T) *amazon {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			must(0, os.Unsetenv(name))
		}
	}
	sts := &amazon{life: time.Hour}
	server := httptest.NewServer(sts)
	t.Cleanup(server.Close)
	keys := func(name string) string {
		return "aws_access_key_id=" + name + "\naws_secret_access_key=" + secretOf(name) + "\n"
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1",
		// The SDK does not apply the general AWS_ENDPOINT_URL to the role of a profile.
		"AWS_ENDPOINT_URL_STS": server.URL, "AWS_ENDPOINT_URL_SSO": server.URL, "AWS_ENDPOINT_URL_SSO_OIDC": server.URL,
		"AWS_SHARED_CREDENTIALS_FILE": write(t, "[default]\n"+keys("DEFAULT")+"[prod]\n"+keys("PROD")+"[session]\n"+keys("SESSION")+"aws_session_token=hunter2+token/=\n"),
		"AWS_CONFIG_FILE": write(t, "[profile prod]\nregion=ap-south-1\n[profile empty]\nregion=eu-west-1\n"+
			"[profile chained]\nsource_profile=prod\nrole_arn="+testRole+"\n[profile sourceless]\nrole_arn="+testRole+"\n"+
			"[profile mfa]\nsource_profile=prod\nmfa_serial=1\nrole_arn="+testRole+"\n[profile process]\ncredential_process=echo hunter2\n"+
			"[profile half]\naws_secret_access_key=hunter2\n"+
			"[profile sso]\nsso_start_url="+server.URL+"\nsso_region=eu-west-1\nsso_account_id=1\nsso_role_name=r\n"),
	} {
		t.Setenv(name, value)
	}
	return sts
}

func (a *amazon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r.FormValue("RoleArn") != testRole {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>hunter2</Message></Error></ErrorResponse>")
		return
	}
	_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	caller, _, _ := strings.Cut(scope, "/")
	a.asked = append(a.asked, strings.Join(strings.Fields(caller+" "+r.FormValue("RoleSessionName")+" "+r.FormValue("ExternalId")), " "))
	fmt.Fprintf(w, "<%sResponse><%[1]sResult><Credentials><AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>hunter2</SessionToken>"+
		"<Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>", r.FormValue("Action"), secretOf("ROLE"), time.Now().Add(a.life).UTC().Format(time.RFC3339Nano))
}

func (a *amazon) take() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	asked := a.asked
	a.asked = nil
	return asked
}

// signedFields reads either kind of IAM login, without the client's name, which is not signed.
func signedFields(login string) map[string]string {
	fields := map[string]string{}
	if _, token, bearer := strings.Cut(login, "Bearer "); bearer {
		link := must(url.Parse(string(must(base64.RawURLEncoding.DecodeString(strings.Trim(token, "\x01"))))))
		fields["host"] = link.Host
		for name, values := range link.Query() {
			fields[strings.ToLower(name)] = values[0]
		}
	} else {
		must(0, json.Unmarshal([]byte(login), &fields))
	}
	delete(fields, "user-agent")
	return fields
}

// verifyIAM checks a signature as the specification of Signature Version 4 says, with none of the SDK's code.
func verifyIAM(fields map[string]string) error {
	query := url.Values{}
	for _, name := range []string{"Action", "X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date", "X-Amz-Expires", "X-Amz-Security-Token", "X-Amz-SignedHeaders"} {
		if value := fields[strings.ToLower(name)]; value != "" {
			query.Set(name, value)
		}
	}
	request := fmt.Sprintf("GET\n/\n%s\nhost:%s\n\nhost\n%x", query.Encode(), fields["host"], sha256.Sum256(nil))
	id, scope, _ := strings.Cut(fields["x-amz-credential"], "/")
	key := []byte("AWS4" + secretOf(id))
	for _, part := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", fields["x-amz-date"], scope, sha256.Sum256([]byte(request)))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	if fields["x-amz-signature"] != fmt.Sprintf("%x", key) || fields["action"] != "kafka-cluster:Connect" || !strings.HasSuffix(scope, "/kafka-cluster/aws4_request") {
		return errors.New("[id]: Access denied, hunter2")
	}
	return nil
}

// startMSK starts a listener that verifies signatures. It returns its address, and the last login that passed.
func startMSK(t *testing.T, file string) (string, func() map[string]string) {
	var mu sync.Mutex
	var last map[string]string
	l, receipt := listener{mechanism: mechanismIAM}, `{"version":"2020_10_22","request-id":"1"}`
	if strings.Contains(file, mechanismOAuth) {
		l.mechanism, receipt = mechanismOAuth, ""
	}
	l.judge = func(login string) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		last = signedFields(login)
		return receipt, verifyIAM(last)
	}
	return l.start(t), func() map[string]string { mu.Lock(); defer mu.Unlock(); return last }
}

func TestIAMIdentities(t *testing.T) {
	sts := isolateAWS(t)
	role := `awsRoleArn="` + testRole + `" `
	for _, c := range []struct{ options, variables, key, asked string }{
		{"", "", "DEFAULT", ""},
		{"", "AWS_ACCESS_KEY_ID=ENV AWS_SECRET_ACCESS_KEY=" + secretOf("ENV"), "ENV", ""},
		{"", "AWS_PROFILE=session", "SESSION", ""},
		{"", "AWS_ROLE_ARN=" + testRole + " AWS_WEB_IDENTITY_TOKEN_FILE=" + write(t, "hunter2"), "ROLE", "aws-msk-iam-auth"},
		{`awsProfileName="prod" awsDebugCreds=true awsMaxRetries="7"`, "AWS_ACCESS_KEY_ID=ENV AWS_SECRET_ACCESS_KEY=x", "PROD", ""},
		{`awsProfileName="chained"`, "", "ROLE", "PROD aws-msk-iam-auth"},
		{role + `awsStsRegion="us-west-2"`, "", "ROLE", "DEFAULT aws-msk-iam-auth"},
		{role + `awsRoleSessionName="ann" awsRoleExternalId="e1" awsRoleAccessKeyId="OWN" awsRoleSecretAccessKey="hunter2"`, "", "ROLE", "OWN ann e1"},
		{role + `awsProfileName="prod"`, "", "PROD", ""},
	} {
		for _, file := range []string{iamFile, iamOAuthFile} {
			t.Run(c.key, func(t *testing.T) {
				for variable := range strings.FieldsSeq(c.variables) {
					name, value, _ := strings.Cut(variable, "=")
					t.Setenv(name, value)
				}
				addr, last := startMSK(t, file)
				// The name and the region are the broker's, through a tunnel too.
				if err := ping(t, connect(t, Sources{Bootstrap: addr, File: write(t, file+c.options+";"), Pairs: []string{keyAddressMap + "=" + mskBroker + "=" + addr}})); err != nil {
					t.Fatal(err)
				}
				scope, asked := strings.Split(last()["x-amz-credential"], "/"), strings.Join(sts.take(), ",")
				if host := last()["host"]; scope[0] != c.key || scope[2] != "eu-west-1" || asked != c.asked || !strings.HasSuffix(host, "kafka.eu-west-1.amazonaws.com") {
					t.Errorf("%s: signed by %v for %s, after STS was asked %q", c.options, scope, host, asked)
				}
			})
		}
	}
	addr, last := startMSK(t, iamFile)
	if err := ping(t, connect(t, Sources{Bootstrap: addr, File: write(t, iamFile+`awsProfileName="prod";`)})); err != nil || !strings.Contains(last()["x-amz-credential"], "/ap-south-1/") {
		t.Errorf("the profile's region, for a name with none: %v, %v", err, last())
	}
}

// The default profile works throughout, and so does the container's role.
func TestBrokenIAMLoginIsNeverAnotherIdentity(t *testing.T) {
	allow(t, time.Minute)
	isolateAWS(t)
	container := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"AccessKeyId":"CONTAINER","SecretAccessKey":%q}`, secretOf("CONTAINER"))
	}))
	defer container.Close()
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", container.URL)
	addr, last := startMSK(t, iamFile)
	try := func(options string) error {
		c, err := resolve(t, Sources{Bootstrap: addr, File: write(t, iamFile+options+";")})
		if err != nil {
			return err
		}
		return c.Diagnose(t.Context(), ping(t, c))
	}
	wantError(t, try(""), "region of "+addr, "AWS_REGION")
	t.Setenv("AWS_REGION", "eu-west-1")
	for options, want := range map[string]string{
		`awsProfileName="prd"`:         "there is no AWS profile prd",
		`awsProfileName="empty"`:       "profile empty has no credentials",
		`awsProfileName="sourceless"`:  "profile sourceless has no credentials",
		`awsProfileName="half"`:        "profile half",
		`awsProfileName="mfa"`:         "needs an MFA code",
		`awsProfileName="process"`:     "credential_process of the AWS profile process",
		`awsProfileName="sso"`:         "aws sso login",
		`awsProfileName=""`:            "it is empty",
		`awsProfilename="prod"`:        "awsProfilename: there is no such option",
		`awsRoleArn="arn:aws:iam::1"`:  "does not grant the role arn:aws:iam::1 (AccessDenied)",
		`awsRoleAccessKeyId="OWN"`:     "go together",
		`awsAddDefaultProviders=false`: "leaves no credentials",
	} {
		wantError(t, try(options), want)
	}
	for _, name := range []string{"empty", "prd"} {
		t.Setenv("AWS_DEFAULT_PROFILE", name)
		wantError(t, try(""), "profile "+name)
	}
	t.Setenv("AWS_DEFAULT_PROFILE", "")
	t.Setenv("AWS_PROFILE", "empty")
	wantError(t, try(""), "profile empty has no credentials")
	t.Setenv("AWS_ACCESS_KEY_ID", "ENV") // without its secret, the SDK passes over it
	wantError(t, try(""), "profile empty has no credentials")
	if last() != nil {
		t.Errorf("the broker saw a login: %v", last())
	}
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_ACCESS_KEY_ID", "ENV")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2-wrong")
	wantError(t, try(""), "rejected the AWS identity", "kafka-cluster:Connect")
	addr = listener{mechanism: mechanismIAM, judge: func(string) (string, error) { return "", errors.New("[id]: Too many connects") }}.start(t)
	wantError(t, try(""), "(Too many connects)", "try again")
}

func TestRenewedRoleKeepsItsSessionName(t *testing.T) {
	sts := isolateAWS(t)
	sts.life = 0
	addr, _ := startMSK(t, iamFile)
	if err := ping(t, connect(t, Sources{Bootstrap: addr, File: write(t, iamFile+`awsProfileName="chained";`), Pairs: []string{keyAddressMap + "=" + mskBroker + "=" + addr}})); err != nil {
		t.Fatal(err)
	}
	if asked := sts.take(); len(asked) < 2 || asked[0] != asked[1] {
		t.Errorf("two connections with keys that end at once asked for %q", asked)
	}
}

func TestIAMSignaturesEqualJavas(t *testing.T) {
	isolateAWS(t)
	t.Setenv("AWS_REGION", "eu-west-1")
	java := startJava(t, awsLibrary)
	if java == nil {
		t.Skip("it needs Java: set BALLAST_TEST_KAFKA")
	}
	for _, file := range []string{iamFile, iamOAuthFile} {
		for _, profile := range []string{"prod", "session"} {
			addr, last := startMSK(t, file)
			addr = strings.Replace(addr, "127.0.0.1", "localhost", 1)
			path := write(t, "bootstrap.servers="+addr+"\n"+file+`awsProfileName="`+profile+`";`)
			// Java writes 899 when a second begins between its two looks at the clock.
			for try := 0; try < 5 && last()["x-amz-expires"] != "900"; try++ {
				if outcome := java.ask(t, path); outcome != "connects" {
					t.Fatalf("Java %s", outcome)
				}
			}
			theirs := last()
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(must(time.Parse("20060102T150405Z", theirs["x-amz-date"]))))
				_, login, err := connect(t, Sources{File: path}).mechanism().Authenticate(t.Context(), addr)
				if err != nil {
					t.Fatal(err)
				}
				if ours := signedFields(string(login)); !maps.Equal(ours, theirs) {
					t.Errorf("ballast sends %v\n   Java sends %v", ours, theirs)
				}
			})
		}
	}
}

func TestDenialNamesTheIAMAction(t *testing.T) {
	for _, file := range []string{iamFile, iamOAuthFile} {
		c := connect(t, Sources{Bootstrap: mskBroker, File: write(t, file+";")})
		wantError(t, c.MissingPermission(kmsg.ElectLeaders, kerr.ClusterAuthorizationFailed), "kafka-cluster:AlterCluster")
		wantError(t, c.MissingPermission(kmsg.DescribeConfigs, kerr.TopicAuthorizationFailed), "kafka-cluster:DescribeTopicDynamicConfiguration")
	}
}
