package profile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ballast/cluster/profile/internal/props"
)

// providers maps the name in ${name:argument} to a Kafka config provider class.
type providers map[string]string

const (
	envProvider       = "EnvVarConfigProvider"
	fileProvider      = "FileConfigProvider"
	directoryProvider = "DirectoryConfigProvider"
)

// ownProviders need no declaration in a profile or after -X.
var ownProviders = providers{"env": envProvider, "file": fileProvider}

var errUnset = errors.New("is not set")

var reference = regexp.MustCompile(`\$\{([\w.-]+):([^}]+)\}`)

// declaredProviders returns those that a file turns on. Without them, Java
// takes ${...} literally, and a password may well contain it.
func declaredProviders(entries []props.Entry) providers {
	declared := providers{}
	for _, name := range splitList(lookUp(entries, "config.providers")) {
		declared[name] = simpleClassName(lookUp(entries, "config.providers."+name+".class"))
	}
	return declared
}

func lookUp(entries []props.Entry, key string) string {
	for _, entry := range slices.Backward(entries) {
		if entry.Key == key {
			return entry.Value
		}
	}
	return ""
}

// expandReferences fills in variables and files, in the settings that are read.
func (s settings) expandReferences() error {
	for _, key := range s.keys() {
		if !isRead(key) {
			continue
		}
		set := s[key]
		var failure error
		set.value = newSecret(reference.ReplaceAllStringFunc(s.get(key), func(match string) string {
			parts := reference.FindStringSubmatch(match)
			class, declared := set.from.providers[parts[1]]
			if !declared {
				return match
			}
			value, err := set.from.provide(class, parts[2])
			failure = cmp.Or(failure, err)
			return value
		}))
		if failure != nil {
			return s.errorf(key, "%w", failure)
		}
		s[key] = set
	}
	return nil
}

func (from *source) provide(class, argument string) (string, error) {
	path, key, keyed := strings.Cut(argument, ":")
	switch {
	case class == envProvider:
		if value := os.Getenv(argument); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("the variable %s %w", quotable(argument, "that it names"), errUnset)
	case class == fileProvider && keyed:
		entries, err := readProperties(from.locate(path))
		if value := lookUp(entries, key); err != nil || value != "" {
			return value, err
		}
		return "", fmt.Errorf("%s has no %s", path, quotable(key, "such key"))
	case class == fileProvider || class == directoryProvider:
		return readValue(from.locate(filepath.Join(path, key)))
	}
	return "", fmt.Errorf("the config provider %s is not supported; ballast takes %s, %s and %s",
		quotable(class, "that it names"), envProvider, fileProvider, directoryProvider)
}

// readValue reads a file that holds one secret, and usually a line break.
func readValue(path string) (string, error) {
	text, err := readText(path)
	if text = strings.TrimRight(text, "\r\n"); err == nil && text == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return text, err
}
