package browse

import (
	"strconv"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/table"
)

func cleanupColumn() table.Column[topicRow] {
	return table.Column[topicRow]{
		Title: "CLEANUP", Optional: 6, SavedLast: true, Text: func(t topicRow) string { return t.Retention.Policy },
		Cell: func(t topicRow) draw.Line {
			if t.Retention.Policy == "" {
				return show.Unknown
			}
			return draw.Text.Of(t.Retention.Policy)
		},
	}
}

// retentionColumn compares in milliseconds. A file has seconds, or "forever".
func retentionColumn() table.Column[topicRow] {
	return table.Column[topicRow]{
		Title: "RETENTION", Right: true, Optional: 5, SavedLast: true,
		Cell: func(t topicRow) draw.Line { return show.Maybe(t.Retention.Time(), cluster.RetentionTimeInWords) },
		Text: func(t topicRow) string {
			switch kept := t.Retention.Time(); {
			case !kept.Known:
				return ""
			case kept.Value == cluster.Forever:
				return cluster.RetentionTimeInWords(kept.Value)
			default:
				return strconv.FormatFloat(kept.Value.Seconds(), 'f', -1, 64)
			}
		},
		Number: func(t topicRow) int64 {
			if kept := t.Retention.Time(); kept.Known {
				return kept.Value.Milliseconds()
			}
			return table.Unknown
		},
		Parse: func(text string) (int64, error) {
			kept, err := cluster.ParseRetentionTime(text)
			return kept.Milliseconds(), err
		},
	}
}

func (t topicRow) retention() draw.Line {
	r := t.Retention
	if r.Policy == "" {
		return nil
	}
	parts := []draw.Line{show.Maybe(r.Time(), cluster.RetentionTimeInWords)}
	if size := r.Size(); size.Known && size.Value != cluster.Unlimited {
		parts = append(parts, draw.Text.Of("at most "+units.Bytes(size.Value)+" a partition"))
	}
	return draw.Dotted(append(parts, draw.Text.Of("cleanup policy "+r.Policy))...)
}
