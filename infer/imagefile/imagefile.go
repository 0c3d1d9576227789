// Package imagefile decodes picture files as training does: PNG, JPEG, WebP, BMP,
// TIFF and GIF, turned upright by their EXIF orientation.
//
//	picture, err := imagefile.Read("seven.jpg")
//	prediction, err := model.ClassifyImage(ctx, picture)
//
// It is apart from infer so that only its users link the decoders.
package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // each decoder registers itself
	_ "image/jpeg"
	_ "image/png"
	"io"
	"os"

	_ "golang.org/x/image/bmp" // likewise
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

// The largest picture that is decoded.
const (
	MaxBytes  = 512 << 20
	MaxPixels = 128 << 20
	MaxSide   = 1 << 16
)

// Read decodes the picture in a file.
func Read(path string) (image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	picture, err := Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return picture, nil
}

// Decode decodes a picture, whose format it tells from the content. Of a GIF's
// frames or a TIFF's pages, it takes the first; an animated WebP is an error.
func Decode(r io.Reader) (image.Image, error) {
	content, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(content) == 0:
		return nil, errors.New("the file is empty")
	case len(content) > MaxBytes:
		return nil, fmt.Errorf("the file is over the limit of %d MiB", MaxBytes>>20)
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(content))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("not a PNG, JPEG, WebP, BMP, TIFF or GIF picture")
	case err != nil:
		return nil, fmt.Errorf("cannot decode it: %w", err)
	case max(size.Width, size.Height) > MaxSide || int64(size.Width)*int64(size.Height) > MaxPixels:
		return nil, fmt.Errorf("the picture is %d×%d; the limits are %d a side and %d pixels", size.Width, size.Height, MaxSide, MaxPixels)
	}
	picture, _, err := image.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("cannot decode it as %s: %w", format, err)
	}
	if picture.Bounds().Empty() {
		return nil, errors.New("the picture has no pixels")
	}
	if format == "webp" {
		widenRange(picture)
	}
	return upright(picture, orientation(content, format)), nil
}

// widenRange corrects a lossy WebP. Its levels run from 16 to 235, as video's do,
// but its decoder returns them in a type that is converted as if from 0 to 255.
func widenRange(picture image.Image) {
	var planes *image.YCbCr
	switch p := picture.(type) {
	case *image.YCbCr:
		planes = p
	case *image.NYCbCrA:
		planes = &p.YCbCr
	default:
		return
	}
	widen := func(plane []byte, black, span int) {
		for i, level := range plane {
			plane[i] = byte(min(max(((int(level)-black)*255+span/2)/span, 0), 255))
		}
	}
	widen(planes.Y, 16, 219)
	widen(planes.Cb, 16, 224)
	widen(planes.Cr, 16, 224)
}
