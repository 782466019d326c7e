package show

import (
	"slices"

	"ballast/actions"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/xslices"
)

// Path keeps the end of a path that is too long, which is what tells a broker's directories apart.
func Path(path string, width int) draw.Line {
	line := draw.Text.Of(path)
	if over := line.Width() - width; over > 0 {
		return draw.Cat(draw.Muted.Of("…"), line.Cut(over+1, line.Width()))
	}
	return line
}

// Move is Route with the log directories that the move names.
func Move(from, to []cluster.BrokerID, dirs []actions.DirChange) draw.Line {
	const pathWidth = 14
	named := draw.Join(draw.Muted.Of(", "), xslices.Map(dirs, func(c actions.DirChange) draw.Line {
		if c.From == "" {
			return draw.Cat(draw.Muted.Of(c.Broker.String()+":"), Path(c.To, pathWidth))
		}
		return draw.Cat(draw.Muted.Of(c.Broker.String()+":"+Path(c.From, pathWidth).String()+" → "), Path(c.To, pathWidth))
	})...)
	switch {
	case len(dirs) == 0:
		return Route(from, to)
	case slices.Equal(from, to):
		return named
	}
	return draw.Cat(Route(from, to), draw.Space(2), named)
}
