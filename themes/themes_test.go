package themes

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = "version: 1\nbase: light\ncolours:\n  accent: \"#D33682\"\n  danger: 160\n  text: default\n"

func load(t *testing.T, text string) (Theme, error) {
	path := filepath.Join(t.TempDir(), "mine.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestFileReadsAlikeHoweverItIsSaved(t *testing.T) {
	want := Light()
	want.Name, want.Accent, want.Danger = "mine.yaml", Colour{Full: "#d33682"}, Colour{Full: "160"}
	windows := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, text := range []string{sample, "\ufeff" + windows, utf16, "---\n" + strings.Replace(sample, "colours", "colors", 1)} {
		if got, err := load(t, text); err != nil || got != want {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                        `"version: 1"`,
		"version: 2\nnew: x":      "upgrade ballast",
		"version: 1\nbase: solar": `line 2: base "solar"`,
		"version: 1\nbsae: dark":  `unknown field "bsae"`,
		"version: 1\ncolours:\n  accent: #ff0000": "put it in quotes",
		"version: 1\ncolours:\n  accent: 256":     `line 3: accent: "256" is not a colour`,
		"version: 1\ncolours:\n  acent: 1":        `unknown role "acent"`,
		"version: 1\ncolours: [1]":                "each role one colour",
		"[1, 2]":                                  "not a YAML mapping",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
	if _, err := Load("drak"); err == nil || !strings.Contains(err.Error(), "high-contrast") {
		t.Errorf("an unknown name: %v", err)
	}
}

func luminance(hex string) float64 {
	total := 0.0
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		channel, _ := strconv.ParseUint(hex[1+2*i:3+2*i], 16, 8)
		total += weight * math.Pow((float64(channel)/255+0.055)/1.055, 2.4)
	}
	return total
}

func TestBuiltInThemesAreLegible(t *testing.T) {
	for _, theme := range builtIn() {
		terminal := "#1e1e1e"
		if theme.Name == "light" {
			terminal = "#ffffff"
		}
		for background, least := range map[string]float64{terminal: 4.5, theme.Selected.Full: 3.5} {
			for _, colour := range []Colour{theme.Muted, theme.Accent, theme.OK, theme.Warning, theme.Danger, theme.SelectedText} {
				a, b := luminance(colour.Full)+0.05, luminance(background)+0.05
				if contrast := max(a, b) / min(a, b); contrast < least {
					t.Errorf("%s: %s on %s has a contrast of %.1f", theme.Name, colour.Full, background, contrast)
				}
			}
		}
	}
}

func TestWantsASCII(t *testing.T) {
	for env, want := range map[string]bool{"": false, "LANG=C.UTF-8": false, "LANG=de_DE.ISO-8859-1": true, "LC_ALL=C": true, "TERM=vt100": true} {
		name, value, _ := strings.Cut(env, "=")
		if got := WantsASCII(func(key string) string { return map[string]string{name: value}[key] }); got != want {
			t.Errorf("%s: %v", env, got)
		}
	}
}
