package preprocess

import (
	"image"
	"image/color"
)

// Pixels returns a picture as [channels, height, width] in 0–1: grey for one channel, and
// red, green and blue for three. What is transparent counts as black.
func Pixels(picture image.Image, channels int) []float32 {
	bounds := picture.Bounds()
	area := bounds.Dx() * bounds.Dy()
	pixels := make([]float32, channels*area)
	at := 0
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			// An 8-bit level v arrives as 257·v, and 257·v / 65535 rounds as v / 255 does.
			if channels == 1 {
				pixels[at] = float32(color.Gray16Model.Convert(picture.At(x, y)).(color.Gray16).Y) / 0xffff
			} else {
				r, g, b, _ := picture.At(x, y).RGBA()
				pixels[at], pixels[area+at], pixels[2*area+at] = float32(r)/0xffff, float32(g)/0xffff, float32(b)/0xffff
			}
			at++
		}
	}
	return pixels
}
