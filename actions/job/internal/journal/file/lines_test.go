package file

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"ballast/actions/job/internal/journal"
)

func TestOnlyAFileIsReadBeyondManyDamagedLines(t *testing.T) {
	sound, err := journal.Encode(journal.Record{Log: "sound"})
	if err != nil {
		t.Fatal(err)
	}
	data := append(bytes.Repeat([]byte("\n"), 1000), sound...)
	if lines := Parse[journal.Record](data, "the topic"); lines.Damage == nil || len(lines.Records) != 0 {
		t.Errorf("Parse returns %+v", lines)
	}
	path := filepath.Join(t.TempDir(), "journal.jsonl")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	if lines, err := readLines[journal.Record](path); err != nil || lines.Damage == nil || len(lines.Records) != 1 {
		t.Errorf("the file reads as %+v, %v", lines, err)
	}
}
