package workspace

import (
	"strings"

	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/table"
)

// sortMenu offers every column under a letter, which is its first where that is still free.
func sortMenu(rows screen.Rows) *form.Menu {
	by := func(column int) func() screen.Intent {
		return func() screen.Intent { return screen.Background(rows.SortBy(column)) }
	}
	menu := &form.Menu{Title: "Sort by. The same column again reverses the order"}
	taken := "ojkg -" // the usual order has o, and the others move the cursor or are no letters
	for column, title := range rows.Titles() {
		candidates := strings.ToLower(title) + "123456789"
		key := ""
		if at := strings.IndexFunc(candidates, func(r rune) bool { return !strings.ContainsRune(taken, r) }); at >= 0 {
			key = candidates[at : at+1]
		}
		taken += key
		menu.Items = append(menu.Items, form.Item{Key: key, Label: title, Do: by(column)})
	}
	menu.Items = append(menu.Items, form.Item{Key: "o", Label: "The usual order", Do: by(table.Unsorted)})
	return menu
}
