package clusterfile

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A fileKind is a file that operators have at hand, worded to follow "this is".
type fileKind string

const (
	unknownFile      fileKind = ""
	aSnapshot        fileKind = "a ballast snapshot"
	aReassignment    fileKind = "Kafka's reassignment JSON"
	topicsToMove     fileKind = "a list of topics to move, for kafka-reassign-partitions --generate"
	logDirsOutput    fileKind = "the output of kafka-log-dirs"
	topicsOutput     fileKind = "the output of kafka-topics --describe"
	kcatOutput       fileKind = "the output of kcat -L"
	planOutput       fileKind = "a ballast plan, as -o json prints it"
	clientProperties fileKind = "a file of client settings"
)

var textKinds = []struct {
	kind fileKind
	sign string // a regular expression
}{
	{topicsOutput, `(?m)^\s*Topic: ?\S+\s.*Partition(Count)?: ?\d`},
	{kcatOutput, `(?m)^Metadata for .* \(from broker |"originating_broker"`},
	{logDirsOutput, `(?m)^Querying brokers for log directories|"logDirs" ?:`},
	{clientProperties, `(?m)^\s*(bootstrap\.servers|security\.protocol)\s*[=:]`},
}

// recognise tells what a file is that could not be read as what it was given for.
func recognise(text []byte) fileKind {
	const telling = 4 << 10 // each of these shows what it is in its first lines
	for _, known := range textKinds {
		if regexp.MustCompile(known.sign).Match(text[:min(len(text), telling)]) {
			return known.kind
		}
	}
	var top struct {
		Brokers    jsontext.Value `json:"brokers"`
		Topics     jsontext.Value `json:"topics"`
		Partitions jsontext.Value `json:"partitions"`
		Checks     jsontext.Value `json:"checks"`
	}
	switch {
	case json.Unmarshal(text, &top) != nil:
	case top.Checks != nil:
		return planOutput
	case top.Partitions.Kind() == '[':
		return aReassignment
	case top.Brokers.Kind() == '[':
		return aSnapshot
	case bytes.Contains(top.Topics, []byte(`"topic"`)):
		return topicsToMove
	}
	return unknownFile
}

func notSnapshot(text []byte, otherwise error) error {
	remedy := "save one with `ballast snapshot`"
	kind := recognise(text)
	switch kind {
	case unknownFile, aSnapshot:
		return otherwise
	case aReassignment:
		remedy = "`ballast apply` takes this file, and `ballast snapshot` saves a snapshot"
	case clientProperties:
		remedy = "give it with -F"
	}
	return fmt.Errorf("this is %s, not a snapshot: %s", kind, remedy)
}

func notReassignment(text []byte, otherwise error) error {
	// The output of --generate has today's assignment and then the proposal. People apply either, so choosing one
	// would be a guess.
	for _, heading := range []string{"Proposed partition reassignment configuration", "Current partition replica assignment"} {
		if at := bytes.Index(text, []byte(heading)); at >= 0 {
			return fmt.Errorf("%s: this is the output of kafka-reassign-partitions, not one JSON document: "+
				"keep only the JSON that you want to apply, such as that below %q", position(text, int64(at)), heading)
		}
	}
	remedy := "to get one, run decommission, scale or rebalance with --dry-run -o reassignment"
	kind := recognise(text)
	switch kind {
	case unknownFile, aReassignment:
		return otherwise
	case planOutput:
		remedy = "save the plan with --dry-run -o plan, or only its moves with --dry-run -o reassignment"
	case topicsToMove:
		remedy = "it does not say where replicas go. Let decommission, scale or rebalance plan that, or apply what --generate proposes"
	case aSnapshot:
		remedy = "give it with --from to plan against it"
	case clientProperties:
		remedy = "give it with -F"
	}
	return fmt.Errorf("this is %s, not a reassignment: %s", kind, remedy)
}
