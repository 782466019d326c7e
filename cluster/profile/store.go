package profile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"
	"go.yaml.in/yaml/v3"
)

// Store is the config file. Changes keep the user's comments, and replace the
// file in one step with mode 0600.
type Store struct {
	// Path is $XDG_CONFIG_HOME/ballast/config.yaml if empty.
	Path string
}

func (s Store) path() string {
	return cmp.Or(s.Path, filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), xdg.ConfigHome), "ballast", "config.yaml"))
}

// Load reads the file. A missing one has no profiles.
func (s Store) Load() (Config, error) {
	config, _, err := s.load()
	return config, err
}

func (s Store) load() (config Config, text string, err error) {
	if text, err = readText(s.path()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Config{}, "", err
	}
	if config, err = parseConfig(text); err != nil {
		return Config{}, "", fmt.Errorf("%s: %w", s.path(), err)
	}
	return config, text, nil
}

func isProfileName(name string) bool {
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("._-", r)
	}
	return name != "" && utf8.RuneCountInString(name) <= 64 && !strings.HasPrefix(name, "-") && !strings.ContainsFunc(name, foreign)
}

// Add checks a profile and saves it. It does not become the current one.
func (s Store) Add(name string, p Profile, replace bool) error {
	if !isProfileName(name) {
		return fmt.Errorf("%q cannot name a profile: use up to 64 letters, digits, dots, dashes and underscores", name)
	}
	if err := p.validate(name, dirOf(s.path())); err != nil {
		return err
	}
	return s.edit(func(config Config, root *yaml.Node) error {
		if _, taken := config.Profiles[name]; taken && !replace {
			return fmt.Errorf("the profile %s exists: choose another name, or replace it", name)
		}
		node := field(field(root, "profiles"), name)
		if err := node.Encode(p); err != nil {
			return err
		}
		for key, value := range p.Settings { // encoding has hidden them
			field(field(node, "settings"), key).SetString(value.reveal())
		}
		return nil
	})
}

// Use makes a profile the current one.
func (s Store) Use(name string) error {
	return s.edit(func(config Config, root *yaml.Node) error {
		field(root, "current").SetString(name)
		_, err := config.find(name)
		return err
	})
}

// Remove deletes a profile. If it was the current one, none is.
func (s Store) Remove(name string) error {
	return s.edit(func(config Config, root *yaml.Node) error {
		deleteField(field(root, "profiles"), name)
		if config.Current == name {
			deleteField(root, "current")
		}
		_, err := config.find(name)
		return err
	})
}

// edit changes the file under a lock, unless change fails.
func (s Store) edit(change func(Config, *yaml.Node) error) error {
	if err := os.MkdirAll(filepath.Dir(s.path()), 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path() + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	config, text, err := s.load()
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return withoutValues(err)
	}
	if len(document.Content) == 0 {
		document = yaml.Node{Kind: yaml.DocumentNode, HeadComment: text, Content: []*yaml.Node{{}}}
	}
	root := document.Content[0]
	version := field(root, "version")
	version.Kind, version.Tag, version.Value = yaml.ScalarNode, "!!int", fmt.Sprint(configVersion)
	if err := change(config, root); err != nil {
		return err
	}
	return s.save(&document)
}

func (s Store) save(document *yaml.Node) error {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	if _, err := parseConfig(text.String()); err != nil {
		return fmt.Errorf("the change would break %s (%w): make it by hand", s.path(), err)
	}
	path := s.path()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".config-*") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(text.Bytes())
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// exposure warns of a secret, written in by hand, that other users can read.
func (s Store) exposure(name string, p Profile) []string {
	info, err := os.Stat(s.path())
	if err != nil || info.Mode().Perm()&0o077 == 0 || p.literalSecret() == "" {
		return nil
	}
	return []string{fmt.Sprintf("profile %s holds a secret that other users can read: run chmod 600 %s", name, s.path())}
}

// field returns the value of a mapping's key, adding it if need be.
func field(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind != yaml.MappingNode || len(mapping.Content) == 0 {
		mapping.Kind, mapping.Style, mapping.Tag, mapping.Value = yaml.MappingNode, 0, "", ""
	}
	if at := indexOf(mapping, key); at >= 0 {
		return mapping.Content[at+1]
	}
	name, value := &yaml.Node{}, &yaml.Node{}
	name.SetString(key)
	mapping.Content = append(mapping.Content, name, value)
	return value
}

func deleteField(mapping *yaml.Node, key string) {
	if at := indexOf(mapping, key); at >= 0 {
		mapping.Content = slices.Delete(mapping.Content, at, at+2)
	}
}

func indexOf(mapping *yaml.Node, key string) int {
	for at := 0; at < len(mapping.Content); at += 2 {
		if mapping.Content[at].Value == key {
			return at
		}
	}
	return -1
}
