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

// providers maps the name in ${name:argument} to a Kafka config provider.
type providers map[string]provider

type provider struct {
	class string
	// parse reads a file of keys. Kafka's provider takes any as Java's.
	parse func(text string) ([]props.Entry, error)
	// allowedPaths and allowedNames limit what it may read, unless they are empty.
	allowedPaths, allowedNames string
}

const (
	envProvider       = "EnvVarConfigProvider"
	fileProvider      = "FileConfigProvider"
	directoryProvider = "DirectoryConfigProvider"
)

// ownProviders need no declaration in a profile or after -X.
var ownProviders = providers{"env": {class: envProvider}, "file": {class: fileProvider, parse: props.Parse}}

var errUnset = errors.New("is not set")

var reference = pattern(`\$\{([\w.-]+):([^}]+)\}`)

// declaredProviders returns those that a file turns on. Without them, Java
// takes ${...} literally, and a password may well contain it.
func declaredProviders(entries []props.Entry) providers {
	declared := providers{}
	for _, name := range splitList(lookUp(entries, "config.providers")) {
		prefix := "config.providers." + name
		declared[name] = provider{
			class: simpleClassName(lookUp(entries, prefix+".class")), parse: props.ParseJava,
			allowedPaths: lookUp(entries, prefix+".param.allowed.paths"), allowedNames: lookUp(entries, prefix+".param.allowlist.pattern"),
		}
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
		if !strings.Contains(s.get(key), "${") || !isRead(key) {
			continue
		}
		set := s[key]
		var failure error
		set.value = newSecret(reference().ReplaceAllStringFunc(s.get(key), func(match string) string {
			parts := reference().FindStringSubmatch(match)
			p, declared := set.from.providers[parts[1]]
			if !declared {
				return match
			}
			value, err := p.provide(set.from, parts[2])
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

func (p provider) provide(from *source, argument string) (string, error) {
	if p.class == envProvider {
		return p.variable(argument)
	}
	if p.class != fileProvider && p.class != directoryProvider {
		return "", fmt.Errorf("the config provider %s is not supported; ballast takes %s, %s and %s",
			quotable(p.class, "that it names"), envProvider, fileProvider, directoryProvider)
	}
	path, key, keyed := strings.Cut(argument, ":")
	path = from.locate(path)
	switch {
	case !p.allows(path) || p.class == directoryProvider && !filepath.IsLocal(cmp.Or(key, ".")):
		return "", fmt.Errorf("%s is missing, or is outside the provider's allowed.paths", quotablePath(path))
	case p.class == fileProvider && keyed:
		entries, err := readEntries(path, p.parse)
		if value := lookUp(entries, key); err != nil || value != "" {
			return value, err
		}
		return "", fmt.Errorf("%s has no %s", path, quotable(key, "such key"))
	}
	return readValue(filepath.Join(path, key))
}

func (p provider) variable(name string) (string, error) {
	shown := quotable(name, "that it names")
	if allowed, _ := regexp.MatchString("^(?:"+cmp.Or(p.allowedNames, ".*")+")$", name); !allowed {
		return "", fmt.Errorf("the variable %s does not match the provider's allowlist.pattern", shown)
	}
	if value := os.Getenv(name); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("the variable %s %w", shown, errUnset)
}

// allows follows links, as Kafka does.
func (p provider) allows(path string) bool {
	if p.allowedPaths == "" {
		return true
	}
	target, err := filepath.EvalSymlinks(absolute(path))
	return err == nil && slices.ContainsFunc(strings.Split(p.allowedPaths, ","), func(allowed string) bool {
		root, rootErr := filepath.EvalSymlinks(strings.TrimSpace(allowed))
		within, err := filepath.Rel(root, target)
		return rootErr == nil && err == nil && filepath.IsLocal(within)
	})
}

// readValue reads a file that holds one secret, and usually a line break.
func readValue(path string) (string, error) {
	text, err := readText(path)
	if text = strings.TrimRight(text, "\r\n"); err == nil && text == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return text, err
}
