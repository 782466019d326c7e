package change

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ballast/actions"
	"ballast/cluster"
	"ballast/ui/console/internal/form"
)

// parseSelection reads topics, partitions as topic:3, /a pattern/, or * for all.
func parseSelection(text string) (actions.Selection, error) {
	if text == "*" {
		return actions.Selection{All: true}, nil
	}
	if pattern, ok := strings.CutPrefix(text, "/"); ok {
		if pattern = strings.TrimSuffix(pattern, "/"); pattern == "" {
			return actions.Selection{}, errors.New("the pattern is empty: write it like /orders-.*/")
		}
		return actions.Selection{Match: pattern}, nil
	}
	if text != "" && len(form.Words(text)) == 0 {
		return actions.Selection{}, fmt.Errorf("%q names nothing: write a topic's name, or * for all", text)
	}
	var selection actions.Selection
	for _, word := range form.Words(text) {
		topic, digits, numbered := strings.Cut(word, ":")
		if !numbered {
			selection.Topics = append(selection.Topics, topic)
			continue
		}
		partition, err := strconv.ParseUint(digits, 10, 31)
		if err != nil || topic == "" {
			return selection, fmt.Errorf("%q is not a partition: write it like orders:3", word)
		}
		selection.Partitions = append(selection.Partitions, cluster.PartitionID{Topic: topic, Partition: int32(partition)})
	}
	return selection, nil
}
