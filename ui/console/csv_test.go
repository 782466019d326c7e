package console

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ballast/cluster"
)

// savedRecords is the table of a screen as ctrl+s writes it, with its header.
func savedRecords(t *testing.T, c *standIn, keys string) [][]string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.csv")
	newRig(t, c, Options{Files: true}).keys(keys + " ctrl+s " + path + " enter").shows("Saved")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// saved has, for each saved row, the values by their columns' names.
func saved(t *testing.T, c *standIn, keys string) []map[string]string {
	t.Helper()
	records := savedRecords(t, c, keys)
	var rows []map[string]string
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestSavedTextStaysText(t *testing.T) {
	s := sample()
	racks := []string{"=1+1", "@SUM(A1)", " +cmd", "-a", "●a–", `a,"b"`}
	for i, rack := range racks {
		s.Brokers[i].Rack = rack
	}
	for i, row := range saved(t, showing(s), "2") {
		want := racks[i]
		if i < 4 {
			want = "'" + want
		}
		if row["rack"] != want || row["state"] != "up" || row["controller"] != strconv.FormatBool(i == 0) {
			t.Errorf("rack %q is saved in %q", racks[i], row)
		}
	}
}

func TestSavedTablesHoldBareNumbersAndNoSymbols(t *testing.T) {
	numbers := strings.Fields("partitions rf min-isr size bytes disk leaders out-of-sync done took progress copied rate left")
	for _, keys := range []string{"2", "3", "4", "5", "6", "6 enter", "6 enter l", "7", "8"} {
		for _, c := range []*standIn{degraded(), draining()} {
			c.reading.Snapshot.Topic("inventory").MinISR = cluster.Known(1) // a finding for the audit
			for _, row := range saved(t, c, keys) {
				for name, value := range row {
					_, err := strconv.ParseInt(value, 10, 64)
					symbols := strings.ContainsFunc(value, func(r rune) bool { return r > '~' }) || strings.HasPrefix(value, "'") || strings.HasPrefix(value, "? ")
					if symbols || slices.Contains(numbers, name) && value != "" && err != nil {
						t.Errorf("screen %s saves %q under %s", keys, value, name)
					}
				}
			}
		}
	}
	if row := saved(t, blind(), "4")[0]; row["size"] != "" || row["min-isr"] != "" {
		t.Errorf("what is unknown is saved as %q", row)
	}
}

func TestReleasedColumnsKeepTheirPlacesInAFile(t *testing.T) {
	for keys, released := range map[string]string{
		"2": "id,rack,state,address,replicas,leaders,out-of-sync,bytes,disk,if-stopped,",
		"3": "rack,state,brokers,replicas,leaders,out-of-sync,bytes,if-stopped,",
		"4": "topic,partitions,rf,min-isr,size,state,",
		"5": "partition,leader,replicas,isr,elr,racks,min-isr,size,state,",
	} {
		if header := strings.Join(savedRecords(t, degraded(), keys)[0], ",") + ","; !strings.HasPrefix(header, released) {
			t.Errorf("screen %s saves %s", keys, header)
		}
	}
}
