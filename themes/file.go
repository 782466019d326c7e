package themes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	fileVersion = 1
	maxFileSize = 64 << 10
)

// Load returns the built-in theme of this name, or else reads the file at this path.
func Load(nameOrPath string) (Theme, error) {
	if theme, found := Named(nameOrPath); found {
		return theme, nil
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return Theme{}, fmt.Errorf("there is no theme %q: use %s, or the path of a theme file", nameOrPath, strings.Join(Names(), ", "))
	} else if err != nil {
		return Theme{}, fmt.Errorf("theme file: %w", err)
	}
	defer file.Close()
	theme, err := read(file)
	if err != nil {
		return Theme{}, fmt.Errorf("theme file %s: %w", nameOrPath, err)
	}
	theme.Name = filepath.Base(nameOrPath)
	return theme, nil
}

func read(file io.Reader) (Theme, error) {
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return Theme{}, err
	}
	if len(data) > maxFileSize {
		return Theme{}, errors.New("it is over 64 KiB, so it is hardly a theme")
	}
	var fields map[string]yaml.Node
	if err := yaml.NewDecoder(bytes.NewReader(data)).Decode(&fields); err != nil && !errors.Is(err, io.EOF) {
		return Theme{}, fmt.Errorf("it is not a YAML mapping of version, base and colours: %w", err)
	}
	if err := checkFields(fields); err != nil {
		return Theme{}, err
	}
	base := fields["base"]
	theme, found := Named(cmp.Or(base.Value, "dark"))
	if !found || theme.Auto() {
		return Theme{}, fmt.Errorf("line %d: base %q is none of %s", base.Line, base.Value, strings.Join(Names(), ", "))
	}
	for _, spelling := range []string{"colours", "colors"} {
		if err := theme.recolour(fields[spelling]); err != nil {
			return Theme{}, err
		}
	}
	return theme, nil
}

func checkFields(fields map[string]yaml.Node) error {
	switch version, err := strconv.Atoi(fields["version"].Value); {
	case err != nil || version < 1:
		return fmt.Errorf(`it needs the line "version: %d"`, fileVersion)
	case version > fileVersion:
		return fmt.Errorf("it is of version %d, and this ballast reads version %d: upgrade ballast", version, fileVersion)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains([]string{"version", "base", "colours", "colors"}, name) {
			return fmt.Errorf("line %d: unknown field %q: a theme has version, base and colours", fields[name].Line, name)
		}
	}
	return nil
}

var hexColour = regexp.MustCompile(`^#([0-9a-f]{3}){1,2}$`)

func (t *Theme) recolour(node yaml.Node) error {
	var given map[string]yaml.Node
	if err := node.Decode(&given); err != nil {
		return fmt.Errorf("line %d: colours must give each role one colour: %w", node.Line, err)
	}
	roles := map[string]*Colour{
		"text": &t.Text, "muted": &t.Muted, "border": &t.Border, "accent": &t.Accent, "ok": &t.OK,
		"warning": &t.Warning, "danger": &t.Danger, "selected": &t.Selected, "selected-text": &t.SelectedText,
	}
	for _, role := range slices.Sorted(maps.Keys(given)) {
		value := given[role]
		if value.Alias != nil {
			value = *value.Alias
		}
		if roles[role] == nil {
			return fmt.Errorf("line %d: unknown role %q: the roles are %s", value.Line, role, strings.Join(slices.Sorted(maps.Keys(roles)), ", "))
		}
		colour, err := parseColour(value.Value)
		if err != nil {
			return fmt.Errorf("line %d: %s: %w", value.Line, role, err)
		}
		*roles[role] = colour
	}
	return nil
}

func parseColour(text string) (Colour, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	number, err := strconv.ParseUint(text, 10, 8)
	switch {
	case text == "":
		return Colour{}, errors.New(`no colour is given: # starts a comment in YAML, so put it in quotes, as in "#6cb6ff"`)
	case text == "default":
		return Colour{}, nil
	case hexColour.MatchString(text):
		return Colour{Full: text}, nil
	case err == nil && len(text) <= 3:
		return Colour{Full: strconv.Itoa(int(number))}, nil
	}
	return Colour{}, fmt.Errorf(`%q is not a colour: write "#rrggbb", a number from 0 to 255, or default`, text)
}
