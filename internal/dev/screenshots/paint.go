//go:build linux

package main

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"maps"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

// In pixels; about twice the size at which a README shows them.
const (
	cellWidth, cellHeight = 14, 28
	baseline              = 22
	margin                = 20
)

// shades is how many mixes of ink and paper smooth an edge. Few keep the file small.
const shades = 7

var regular, bold = face(gomono.TTF), face(gomonobold.TTF)

func face(ttf []byte) font.Face {
	const advance = 0.6 // of Go Mono, in ems
	return rig.Must(opentype.NewFace(rig.Must(opentype.Parse(ttf)), &opentype.FaceOptions{Size: cellWidth / advance, DPI: 72}))
}

// paint draws a screen whose theme sets the background.
func paint(screen [][]rig.Cell) (*image.Paletted, error) {
	background := cmp.Or[color.Color](screen[len(screen)-1][len(screen[0])-1].Paper, color.Black)
	picture := image.NewRGBA(image.Rect(0, 0, len(screen[0])*cellWidth+2*margin, len(screen)*cellHeight+2*margin))
	draw.Draw(picture, picture.Rect, image.NewUniform(background), image.Point{}, draw.Src)
	for row, cells := range screen {
		for column, cell := range cells {
			mask, err := glyph(cell)
			if err != nil {
				return nil, err
			}
			ink := cmp.Or[color.Color](cell.Ink, color.White)
			paper := cmp.Or(cell.Paper, background)
			if cell.Reverse {
				ink, paper = paper, ink
			}
			if cell.Faint {
				ink = mix(ink, paper, shades/2+1)
			}
			for i, alpha := range mask.Pix {
				x, y := margin+column*cellWidth+i%cellWidth, margin+row*cellHeight+i/cellWidth
				picture.SetRGBA(x, y, mix(ink, paper, (uint32(alpha)*shades+127)/255))
			}
		}
	}
	return paletted(picture), nil
}

// paletted keeps the 256 colours that cover most, which makes the file much smaller.
func paletted(picture *image.RGBA) *image.Paletted {
	pixels := map[color.RGBA]int{}
	for p := range slices.Chunk(picture.Pix, 4) {
		pixels[color.RGBA{R: p[0], G: p[1], B: p[2], A: p[3]}]++
	}
	commonest := slices.SortedFunc(maps.Keys(pixels), func(a, b color.RGBA) int { return pixels[b] - pixels[a] })
	small := image.NewPaletted(picture.Rect, nil)
	for _, c := range commonest[:min(256, len(commonest))] {
		small.Palette = append(small.Palette, c)
	}
	draw.Draw(small, small.Rect, picture, image.Point{}, draw.Src)
	return small
}

func mix(ink, paper color.Color, shade uint32) color.RGBA {
	ir, ig, ib, _ := ink.RGBA()
	pr, pg, pb, _ := paper.RGBA()
	channel := func(i, p uint32) uint8 { return uint8((i*shade + p*(shades-shade)) / shades >> 8) }
	return color.RGBA{R: channel(ir, pr), G: channel(ig, pg), B: channel(ib, pb), A: 255}
}

// glyph is how much ink covers each pixel of a cell.
func glyph(cell rig.Cell) (*image.Alpha, error) {
	mask := image.NewAlpha(image.Rect(0, 0, cellWidth, cellHeight))
	for _, r := range cell.Text {
		if s := shapeOf(r); s != nil {
			s.fill(mask)
			continue
		}
		typeface := regular
		if cell.Bold {
			typeface = bold
		}
		box, letter, from, _, found := typeface.Glyph(fixed.P(0, baseline), r)
		if !found {
			return nil, fmt.Errorf("the font has no %q; give it a shape in shapes.go", r)
		}
		draw.Draw(mask, box, letter, from, draw.Over)
	}
	return mask, nil
}
