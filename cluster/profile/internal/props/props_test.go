package props

import (
	"slices"
	"strings"
	"testing"

	"github.com/magiconair/properties"
	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []Entry
	}{
		"separators":            {"a=1\n b : 2 \nc 3\nd\n", []Entry{{"a", "1", 1}, {"b", "2", 2}, {"c", "3", 3}, {"d", "", 4}}},
		"comments":              {"# a=1 \\\n! b=2\nc=#3", []Entry{{"c", "#3", 3}}},
		"continuation":          {"a=1 \\\r\n   2\\\r\n3\r\nb=4", []Entry{{"a", "1 23", 1}, {"b", "4", 4}}},
		"blank after backslash": {"a=1 \\ \n  2\nb=3\\ \nc=4", []Entry{{"a", "1 2", 1}, {"b", "3", 3}, {"c", "4", 4}}},
		"escaped backslash":     {"a=1\\\\\nb=2\\", []Entry{{"a", `1\`, 1}, {"b", "2", 2}}},
		"escapes":               {`a\=b=h\:9\t\u00e4\ud83d\ude00\\u1${x}`, []Entry{{"a=b", "h:9\tä😀\\u1${x}", 1}}},
		"librdkafka":            {"sasl.password=a\\u\\\nb=2", []Entry{{"sasl.password", `a\u\`, 1}, {"b", "2", 2}}},
	} {
		if got, err := Parse(c.text); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
	if _, err := Parse("a=1\nb=C:\\users"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a broken escape gave %v", err)
	}
}

func TestReadsWhatAnotherImplementationWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := strings.TrimSpace(rapid.StringOf(rapid.RuneFrom([]rune("au0\\=: \t\n#!€"))).Draw(t, "value"))
		var text strings.Builder
		if _, err := properties.LoadMap(map[string]string{"key": value}).Write(&text, properties.ISO_8859_1); err != nil {
			t.Fatal(err)
		}
		if got, err := Parse(text.String()); err != nil || len(got) != 1 || got[0].Value != value {
			t.Fatalf("%q gave %+v, %v", &text, got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("a=1\\\n b\\u0041\r\\")
	f.Add("sasl.password=\\\n\\")
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := Parse(text)
		if !slices.IsSortedFunc(entries, func(a, b Entry) int { return a.Line - b.Line }) {
			t.Errorf("entries are out of order: %+v", entries)
		}
	})
}
