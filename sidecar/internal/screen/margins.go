package screen

// margins are the columns that scrolling is confined to, from left up to right;
// zero if there are none. Neovim and tmux set them to scroll one side of a
// split, where the attached terminal allows it. They confine nothing else here.
type margins struct{ left, right int }

// setMargins is DECSLRM. It takes columns counted from 1; a right of 0 is the last.
func (s *Screen) setMargins(left, right int) {
	if right == 0 || right > s.cols {
		right = s.cols
	}
	if left >= right {
		return
	}
	s.margins = margins{left - 1, right}
	if left == 1 && right == s.cols {
		s.margins = margins{}
	}
	s.moveTo(0, 0)
}

func (s *Screen) hasMargins() bool { return s.margins != margins{} }

// scrollInMargins moves the part of rows between the margins up by n, or down
// if n is negative.
func (s *Screen) scrollInMargins(rows []*row, n int, bg ink) {
	left, right := s.margins.left, s.margins.right
	for _, r := range rows {
		r.clearSplitWide(left)
		r.clearSplitWide(right)
		r.wrapped = false
	}
	for y := range rows {
		if n < 0 {
			y = len(rows) - 1 - y
		}
		if from := y + n; from < 0 || from >= len(rows) {
			rows[y].erase(left, right, bg)
		} else {
			cells := rows[y].span(left, right)
			for x := range cells {
				cells[x] = rows[from].at(left + x)
			}
		}
	}
}
