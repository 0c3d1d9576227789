package tile

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Heights of type, in pixels.
const (
	captionType = 14
	channelType = 11
)

var (
	textColour  = color.RGBA{0x20, 0x20, 0x28, 0xff}
	traceColour = color.RGBA{0x1c, 0x4e, 0x8c, 0xff}

	typeface = sync.OnceValue(func() *opentype.Font {
		parsed, _ := opentype.Parse(goregular.TTF) // the file is built in, and sound
		return parsed
	})
)

// fill paints a box in one colour.
func fill(dst draw.Image, box image.Rectangle, c color.Color) {
	draw.Draw(dst, box, image.NewUniform(c), image.Point{}, draw.Src)
}

// write draws one line at the top left of box, cut short with an ellipsis if it is
// too long. The font has Latin, Greek and Cyrillic; any other letter is written as
// its code point, so that different names still look different.
func write(dst draw.Image, size int, box image.Rectangle, text string) {
	face, _ := opentype.NewFace(typeface(), &opentype.FaceOptions{Size: float64(size), DPI: 72}) // it has no error to give
	room := fixed.I(box.Dx())
	var letters []string
	for _, r := range text {
		letter := string(r)
		if _, ok := face.GlyphAdvance(r); !ok || unicode.IsControl(r) {
			letter = fmt.Sprintf("‹%X›", r)
		}
		letters = append(letters, letter)
		if room -= font.MeasureString(face, letter); room < 0 {
			for room -= font.MeasureString(face, "…"); room < 0 && len(letters) > 0; letters = letters[:len(letters)-1] {
				room += font.MeasureString(face, letters[len(letters)-1])
			}
			letters = append(letters, "…")
			break
		}
	}
	drawer := font.Drawer{Dst: dst, Src: image.NewUniform(textColour), Face: face, Dot: fixed.P(box.Min.X, box.Min.Y+size)}
	drawer.DrawString(strings.Join(letters, ""))
}
