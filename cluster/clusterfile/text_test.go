package clusterfile

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
)

func wide(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestSavedFormsReadAlike(t *testing.T) {
	const clean = "rack=zürich 🛟\nport=1\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, saved := range map[string]string{
		"clean":            clean,
		"BOM":              byteOrderMark + clean,
		"CRLF":             windows,
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"PowerShell":       wide(binary.LittleEndian, byteOrderMark+windows),
		"UTF-16BE":         wide(binary.BigEndian, byteOrderMark+clean),
		"UTF-16LE, no BOM": wide(binary.LittleEndian, clean),
		"UTF-16BE, no BOM": wide(binary.BigEndian, windows),
	} {
		if got, err := readText(strings.NewReader(saved)); err != nil || string(got) != clean {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
	if got, err := DecodeText([]byte("z\xfcrich")); err != nil || string(got) != "z\xfcrich" {
		t.Errorf("Latin-1: %q, %v", got, err)
	}
}

func TestWhatIsNotTextIsRefused(t *testing.T) {
	for saved, want := range map[string]string{
		"\xff\xfe{\x00}":                "odd number of bytes",
		"\xff\xfe\x00\x00{\x00\x00\x00": "not UTF-8 or UTF-16",
		"\x1f\x8b\x08\x00":              "unpack it",
		strings.Repeat("x", 17):         "larger than the limit",
	} {
		if _, err := readAtMost(strings.NewReader(saved), 16); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", saved, err)
		}
	}
}
