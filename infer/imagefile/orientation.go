package imagefile

import (
	"bytes"
	"image"
	"image/draw"

	"github.com/bep/imagemeta"
)

var exifFormats = map[string]imagemeta.ImageFormat{
	"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "tiff": imagemeta.TIFF, "webp": imagemeta.WebP,
}

// orientation returns the EXIF orientation, from 1 to 8. Like a viewer, it takes
// absent or damaged metadata to mean 1, upright.
func orientation(content []byte, format string) int {
	found := 1
	if container, ok := exifFormats[format]; ok {
		_, _ = imagemeta.Decode(imagemeta.Options{
			R: bytes.NewReader(content), ImageFormat: container, Sources: imagemeta.EXIF,
			ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
			HandleTag: func(tag imagemeta.TagInfo) error {
				if value, ok := tag.Value.(uint16); ok && value >= 1 && value <= 8 {
					found = int(value)
				}
				return imagemeta.ErrStopWalking
			},
		})
	}
	return found
}

// upright mirrors and transposes a picture as its orientation says.
func upright(picture image.Image, orientation int) image.Image {
	if orientation == 1 {
		return picture
	}
	transpose := orientation >= 5
	mirrorX := orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8
	mirrorY := orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7

	bounds := picture.Bounds()
	width, height := bounds.Dx(), bounds.Dy()
	turned := image.NewRGBA(image.Rect(0, 0, width, height))
	if transpose {
		turned.Rect, turned.Stride = image.Rect(0, 0, height, width), 4*height
	}
	row := image.NewRGBA(image.Rect(0, 0, width, 1))
	for y := range height {
		draw.Draw(row, row.Rect, picture, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		for x := range width {
			toX, toY := x, y
			if mirrorX {
				toX = width - 1 - x
			}
			if mirrorY {
				toY = height - 1 - y
			}
			if transpose {
				toX, toY = toY, toX
			}
			copy(turned.Pix[turned.PixOffset(toX, toY):], row.Pix[4*x:][:4])
		}
	}
	return turned
}
