package metrics

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// promtool checks the rules against series that are made up, so it cannot tell that a name is misspelt in both.
func TestAlertsUseOnlyMetricsThatExist(t *testing.T) {
	rules, err := os.ReadFile("../../../../docs/alerts.yml")
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob("*.go")
	var source strings.Builder
	for _, file := range files {
		text, _ := os.ReadFile(file)
		source.Write(text)
	}
	for _, name := range regexp.MustCompile(`ballast_(\w+)`).FindAllStringSubmatch(string(rules), -1) {
		if !strings.Contains(source.String(), `describe("`+name[1]+`"`) {
			t.Errorf("there is no metric %s", name[0])
		}
	}
}
