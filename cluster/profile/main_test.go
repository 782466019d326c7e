package profile

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
)

// TestMain keeps the tests on this machine. HTTP for any other host goes to a proxy that ends them, and neither the
// user's own login nor the system's Kerberos realms are seen.
func TestMain(m *testing.M) {
	fence := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		println("a test tried to reach", r.Host)
		os.Exit(1)
	}))
	defer fence.Close()
	for name, value := range map[string]string{
		"HTTP_PROXY": fence.URL, "HTTPS_PROXY": fence.URL, "NO_PROXY": "localhost", "AWS_EC2_METADATA_DISABLED": "true",
		javaOptions: "", "KRB5_CONFIG": os.DevNull, "KRB5CCNAME": os.DevNull,
	} {
		must(0, os.Setenv(name, value))
	}
	m.Run()
}
