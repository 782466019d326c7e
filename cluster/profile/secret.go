package profile

import (
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

const hidden = "[hidden]"

// Secret is text that printing, logging and encoding do not give away.
type Secret struct {
	// A pointer, because fmt reads unexported fields without calling their methods.
	text *string
}

// newSecret wraps text.
func newSecret(text string) Secret { return Secret{&text} }

func (s Secret) reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// Format hides the secret from every fmt verb.
func (Secret) Format(w fmt.State, _ rune) { io.WriteString(w, hidden) } //nolint:errcheck // fmt.State cannot fail

// MarshalText hides the secret from JSON, YAML and slog.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// UnmarshalYAML takes any single value as it was typed.
func (s *Secret) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: a setting takes one value: put it in quotes", node.Line)
	}
	*s = newSecret(node.Value)
	return nil
}
