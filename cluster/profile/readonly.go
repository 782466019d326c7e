package profile

import "strings"

// isReadOnlyKey matches the flag's, the variable's and the profile's spelling, and their mixtures.
func isReadOnlyKey(key string) bool {
	words := strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return strings.ContainsRune("._-", r) })
	return strings.TrimPrefix(strings.Join(words, ""), "ballast") == "readonly"
}

// put replaces a setting, except that read-only from any source stays on.
func (s settings) put(key string, set setting) {
	if key == keyReadOnly {
		if on, err := s.readOnly(); on || err != nil {
			return
		}
	}
	s[key] = set
}

func (s settings) readOnly() (bool, error) {
	if _, given := s[keyReadOnly]; !given {
		return false, nil
	}
	switch strings.ToLower(s.get(keyReadOnly)) {
	case "", "true", "yes", "on", "1": // the key alone is how the flag is written
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, s.unsupported(keyReadOnly, "true", "false")
}
