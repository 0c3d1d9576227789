package dataset

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/moot/moot/internal/preprocess"
)

const (
	// Training time grows with the area, so the default side is small, and a little
	// larger where there are few pictures. Below the least side the networks would pad.
	leastSide, usualSide, sideForFew = 16, 32, 48
	fewPictures                      = 300
	// surveyed is how many pictures the defaults are drawn from.
	surveyed = 256
	// maxStoredBytes bounds the examples of one set in memory.
	maxStoredBytes = 16 << 30
)

// pixels is an image of one byte a value, [channels, height, width].
type pixels []byte

func (p pixels) content() []byte      { return p }
func (p pixels) expand(dst []float32) { preprocess.ScalePixels(dst, p) }

// pictures are decoded one at a time, and only their scaled form is kept.
type pictures struct {
	count  int
	name   func(i int) string
	decode func(i int) (image.Image, error)
}

func (p pictures) load(ctx context.Context, spec preprocess.Spec, shape []int) (*Set, error) {
	set, err := newSet(shape, p.count, 1)
	if err != nil {
		return nil, err
	}
	return set, inParallel(ctx, p.count, func(i int) error {
		picture, err := p.decode(i)
		if err == nil {
			set.members[i] = member{example: pixels(spec.Picture(picture, shape)), name: p.name(i)}
		}
		return err
	})
}

// newSet makes a set of empty members, if their values will fit in memory.
func newSet(shape []int, count, bytesPerValue int) (*Set, error) {
	set := &Set{shape: shape}
	if float64(count)*float64(set.exampleSize())*float64(bytesPerValue) > maxStoredBytes {
		return nil, fmt.Errorf("%d examples of shape %v are over the limit of %d GiB; use a smaller size", count, shape, maxStoredBytes>>30)
	}
	set.members = make([]member, count)
	return set, nil
}

// planPictures sets the source's preprocessing and returns the shape: the model's,
// or what suits a sample of the training pictures.
func (s *source) planPictures(ctx context.Context, train pictures, want request) ([]int, error) {
	if want.model != nil {
		s.spec = want.model.Preprocessing
		return want.model.Shape, want.model.takes(preprocess.Image)
	}
	if train.count == 0 {
		return nil, errNoTraining
	}
	looks := make([]look, min(train.count, surveyed))
	err := inParallel(ctx, len(looks), func(i int) error {
		if picture, err := train.decode(int(int64(i) * int64(train.count) / int64(len(looks)))); err == nil {
			looks[i] = lookAt(picture)
		}
		return nil // loading names every file that cannot be read
	})
	looks = slices.DeleteFunc(looks, func(l look) bool { return l.width == 0 })
	s.spec.Kind, s.scaled = preprocess.Image, true
	if len(looks) == 0 {
		return []int{1, leastSide, leastSide}, err
	}
	s.spec.Background = background(looks)
	channels := 1
	if slices.ContainsFunc(looks, func(l look) bool { return l.colourful }) {
		channels = 3
	}
	height, width := defaultSides(looks, train.count, want.size)
	return []int{channels, height, width}, err
}

// look is what the defaults need to know of one picture.
type look struct {
	height, width int
	colourful     bool
	transparent   bool
	edge          [3]uint8 // the median colour of its border
	ink           int      // the mean level of what is not transparent
}

func lookAt(picture image.Image) look {
	const grid, leastChroma = 48, 12 // compression leaves a few levels of colour in grey pictures
	bounds := picture.Bounds()
	l := look{height: bounds.Dy(), width: bounds.Dx()}
	var coloured, ink, cover int
	var border [][3]uint8
	for i := range grid * grid {
		x, y := i%grid, i/grid
		c := color.RGBAModel.Convert(picture.At(bounds.Min.X+x*(l.width-1)/(grid-1), bounds.Min.Y+y*(l.height-1)/(grid-1))).(color.RGBA)
		if max(c.R, c.G, c.B)-min(c.R, c.G, c.B) > leastChroma {
			coloured++
		}
		l.transparent = l.transparent || c.A < 128
		ink, cover = ink+(int(c.R)+int(c.G)+int(c.B))/3, cover+int(c.A)
		if x == 0 || y == 0 || x == grid-1 || y == grid-1 {
			border = append(border, [3]uint8{c.R, c.G, c.B})
		}
	}
	for c := range l.edge {
		l.edge[c] = median(border, func(rgb [3]uint8) uint8 { return rgb[c] })
	}
	l.colourful, l.ink = coloured > 2, 255*ink/max(cover, 1)
	return l
}

// background returns the colour behind transparent pictures: that of the opaque
// ones' borders, so that both sorts look alike, unless the ink would vanish on it.
func background(looks []look) (colour [3]uint8) {
	opaque := slices.DeleteFunc(slices.Clone(looks), func(l look) bool { return l.transparent })
	cutOut := slices.DeleteFunc(slices.Clone(looks), func(l look) bool { return !l.transparent })
	level := 0
	for c := range colour {
		colour[c] = median(opaque, func(l look) uint8 { return l.edge[c] })
		level += int(colour[c])
	}
	const leastContrast = 48
	ink := median(cutOut, func(l look) int { return l.ink })
	switch {
	case len(cutOut) == 0, len(opaque) > 0 && max(level/3-ink, ink-level/3) >= leastContrast:
		return colour
	case ink < 128:
		return [3]uint8{255, 255, 255}
	}
	return [3]uint8{}
}

// median is zero for no items.
func median[T any, V cmp.Ordered](items []T, value func(T) V) (middle V) {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	if slices.Sort(values); len(values) > 0 {
		middle = values[len(values)/2]
	}
	return middle
}

// defaultSides keeps the pictures' usual proportions. It keeps their size too, if
// they share one that is neither tiny nor large.
func defaultSides(looks []look, count, size int) (height, width int) {
	own := math.Sqrt(median(looks, func(l look) float64 { return float64(l.height) * float64(l.width) }))
	side := float64(size)
	if size == 0 {
		most := float64(usualSide)
		if count <= fewPictures {
			most = sideForFew
		}
		side = min(max(own, leastSide), most)
	}
	first := looks[0]
	if side == own && !slices.ContainsFunc(looks, func(l look) bool { return l.height != first.height || l.width != first.width }) {
		return first.height, first.width
	}
	stretch := math.Sqrt(median(looks, func(l look) float64 { return float64(l.width) / float64(l.height) }))
	stretch = min(max(stretch, 0.25), 4)
	round := func(side float64) int { return 4 * max(int(math.Round(side/4)), 1) } // the networks halve each side twice
	return round(side / stretch), round(side * stretch)
}
