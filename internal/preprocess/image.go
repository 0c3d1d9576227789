package preprocess

import (
	"image"
	"image/draw"
)

// Picture returns a picture as [channels, height, width] bytes: grey for one
// channel, and red, green and blue for three. It is laid over the Spec's
// background and stretched to the shape, all in integers. It must not be empty.
func (s Spec) Picture(picture image.Image, shape []int) []byte {
	channels, height, width := shape[0], shape[1], shape[2]
	bounds := picture.Bounds()
	across, down := resampling(bounds.Dx(), width), resampling(bounds.Dy(), height)

	// narrowed is [channels, width, source rows], with 8 more bits of precision.
	narrowed := make([]uint16, channels*width*bounds.Dy())
	row := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	levels := make([]uint16, channels*bounds.Dx())
	for y := range bounds.Dy() {
		draw.Draw(row, row.Rect, picture, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		s.flatten(levels, row.Pix)
		for c := range channels {
			for x, w := range across {
				narrowed[(c*width+x)*bounds.Dy()+y] = w.mean(levels[c*bounds.Dx():])
			}
		}
	}
	pixels := make([]byte, 0, channels*height*width)
	for c := range channels {
		for _, w := range down {
			for x := range width {
				pixels = append(pixels, byte((w.mean(narrowed[(c*width+x)*bounds.Dy():])+128)>>8))
			}
		}
	}
	return pixels
}

// flatten writes a row of premultiplied RGBA as one or three planes of 256·level.
func (s Spec) flatten(levels []uint16, rgba []byte) {
	n := len(rgba) / 4
	for x := range n {
		pixel := rgba[4*x:][:4]
		r, g, b := uint32(pixel[0]), uint32(pixel[1]), uint32(pixel[2])
		if showing := 255 - pixel[3]; showing > 0 {
			r, g, b = over(r, s.Background[0], showing), over(g, s.Background[1], showing), over(b, s.Background[2], showing)
		}
		if len(levels) == n {
			levels[x] = uint16(77*r + 150*g + 29*b) // ITU-R BT.601
		} else {
			levels[x], levels[n+x], levels[2*n+x] = uint16(r<<8), uint16(g<<8), uint16(b<<8)
		}
	}
}

// over adds to a premultiplied level the background, of which showing/255 comes through.
func over(level uint32, background, showing uint8) uint32 {
	return min(level+(uint32(background)*uint32(showing)+127)/255, 255)
}

// ScalePixels writes bytes as a model's input, from 0 to 1.
func ScalePixels(dst []float32, pixels []byte) {
	for i, level := range pixels {
		dst[i] = float32(level) / 255
	}
}
