package profile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ballast/cluster/profile/internal/jaas"
)

// Kafka's scripts hand this variable to Java, and these are the system properties in it that ballast reads.
const (
	javaOptions = "KAFKA_OPTS"

	propertyJAAS     = "java.security.auth.login.config"
	propertyKerberos = "java.security.krb5.conf"
	propertyRealm    = "java.security.krb5.realm"
	propertyKDC      = "java.security.krb5.kdc"
)

// jaasEntry is the entry of a JAAS file that Kafka's clients use.
const jaasEntry = "KafkaClient"

// javaProperty splits at blanks, as the scripts do. The last value wins.
func javaProperty(name string) string {
	for _, word := range slices.Backward(strings.Fields(os.Getenv(javaOptions))) {
		if value, ok := strings.CutPrefix(word, "-D"+name+"="); ok {
			return value
		}
	}
	return ""
}

// javaPath returns the path in a property. Java allows a URL, and a second "=" to shut out its default files.
func javaPath(property string) string {
	path := strings.TrimPrefix(javaProperty(property), "=")
	return expandHome(strings.TrimPrefix(strings.TrimPrefix(path, "file://"), "file:"))
}

// readJAASFile returns the client's login module for a mechanism, or failing that its first.
func readJAASFile(path, mechanism string) (jaas.Login, error) {
	text, err := readText(path)
	if err != nil {
		return jaas.Login{}, err
	}
	logins, err := jaas.ParseEntry(text, jaasEntry)
	if err != nil {
		return jaas.Login{}, fmt.Errorf("%s: %w", path, err)
	}
	if len(logins) == 0 {
		return jaas.Login{}, fmt.Errorf("%s has no %s entry: add one, or set %s", path, jaasEntry, keyJAAS)
	}
	login := logins[max(0, slices.IndexFunc(logins, func(l jaas.Login) bool { return slices.Contains(mechanismsOf(l.Module), mechanism) }))]
	for option, value := range login.Options {
		if login.Options[option], err = expandProperties(value); err != nil {
			return jaas.Login{}, fmt.Errorf("%s: %s: %w", path, quotable(option, "an option"), err)
		}
	}
	return login, nil
}

var propertyReference = pattern(`\$\{[^{}]+\}`)

// expandProperties fills in ${user.home} and the like, as Java does in a JAAS file.
func expandProperties(value string) (expanded string, err error) {
	builtIn := map[string]string{"user.home": os.Getenv("HOME"), "user.name": os.Getenv("USER"), "user.dir": absolute("."), "/": "/", "file.separator": "/"}
	expanded = propertyReference().ReplaceAllStringFunc(value, func(match string) string {
		name := match[2 : len(match)-1]
		found := cmp.Or(javaProperty(name), builtIn[name])
		if found == "" {
			err = errors.New("${...} stands for a system property, and this one is not set: add it to " + javaOptions + " with -D")
		}
		return found
	})
	return expanded, err
}
