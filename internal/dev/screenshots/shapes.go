//go:build linux

package main

import (
	"image"
	"math"
)

// A shape says whether a point, in pixels from a cell's centre, has ink.
// Lines, blocks and braille must meet their neighbours exactly, so they do not come from the font.
type shape func(x, y float64) bool

const (
	halfWidth, halfHeight = cellWidth / 2.0, cellHeight / 2.0
	stroke                = 1.0 // half a line's width
)

var abs = math.Abs

var shapes = map[rune]shape{
	'─': func(_, y float64) bool { return abs(y) < stroke },
	'│': func(x, _ float64) bool { return abs(x) < stroke },
	'┃': func(x, _ float64) bool { return abs(x) < 2*stroke },
	'━': func(_, y float64) bool { return abs(y) < 2*stroke },
	'┄': func(x, y float64) bool { return abs(y) < stroke && math.Mod(x+halfWidth, cellWidth/2) < 4 },
	'╭': corner(1, 1), '╮': corner(-1, 1), '╰': corner(1, -1), '╯': corner(-1, -1),
	'░': dither(1), '▒': dither(2), '▓': dither(3),
	'●': func(x, y float64) bool { return math.Hypot(x, y) < 6 },
	'○': func(x, y float64) bool { return abs(math.Hypot(x, y)-5) < stroke },
	'·': func(x, y float64) bool { return math.Hypot(x, y) < 1.8 },
	'■': func(x, y float64) bool { return max(abs(x), abs(y)) < 6 },
	'▪': func(x, y float64) bool { return max(abs(x), abs(y)) < 4 },
	'◆': func(x, y float64) bool { return abs(x)+abs(y) < 7 },
	'✕': func(x, y float64) bool { return abs(abs(x)-abs(y)) < 1.5 && abs(x)+abs(y) < 11 },
	'▲': triangle,
	'▼': func(x, y float64) bool { return triangle(x, -y) },
	'▶': func(x, y float64) bool { return triangle(y, -x) },
}

// shapeOf returns nil for a character that is left to the font.
func shapeOf(r rune) shape {
	switch {
	case r >= '⠀' && r <= '⣿':
		return braille(r - '⠀')
	case r >= '▁' && r <= '█':
		return func(_, y float64) bool { return halfHeight-y < float64(r-'▁'+1)*cellHeight/8 }
	case r >= '▉' && r <= '▏':
		return func(x, _ float64) bool { return x+halfWidth < float64('▏'-r+1)*cellWidth/8 }
	}
	return shapes[r]
}

func triangle(x, y float64) bool { return y < 6 && abs(x) < (y+6)*0.55 }

// corner is a rounded one, whose arms go in the directions of dx and dy.
func corner(dx, dy float64) shape {
	const radius = halfWidth
	return func(x, y float64) bool {
		return abs(math.Hypot(x*dx-radius, min(y*dy-radius, 0))-radius) < stroke
	}
}

func dither(quarters int) shape {
	order := [2][2]int{{0, 2}, {3, 1}}
	return func(x, y float64) bool { return order[int(y+halfHeight)%2][int(x+halfWidth)%2] < quarters }
}

func braille(dots rune) shape {
	const pitch = cellWidth / 2.0
	bits := [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}
	return func(x, y float64) bool {
		column, across := math.Modf((x + halfWidth) / pitch)
		row, down := math.Modf((y + halfHeight) / pitch)
		return dots&bits[int(row)][int(column)] != 0 && math.Hypot(across-0.5, down-0.5) < 0.4
	}
}

// fill samples each pixel at 4x4 points, which smooths the edges.
func (s shape) fill(mask *image.Alpha) {
	for i := range mask.Pix {
		inked := 0
		for point := range 16 {
			x := float64(i%cellWidth) + (float64(point%4)+0.5)/4
			y := float64(i/cellWidth) + (float64(point/4)+0.5)/4
			if s(x-halfWidth, y-halfHeight) {
				inked++
			}
		}
		mask.Pix[i] = uint8(inked * 255 / 16)
	}
}
