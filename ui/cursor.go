package ui

// cursor is a place in a list that scrolls.
type cursor struct {
	index int // the selected row
	top   int // the first row in view
}

// reveal keeps the cursor inside a list of total rows, and in a view of shown rows.
func (c *cursor) reveal(shown, total int) {
	c.index = max(min(c.index, total-1), 0)
	if shown > 0 {
		c.top = max(min(c.top, c.index, total-shown), c.index-shown+1, 0)
	}
}
