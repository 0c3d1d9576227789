package main

import (
	"image"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/moot/moot/modelzoo/dataset/datasettest"
)

const (
	side      = 28
	patchSide = 5
	classes   = 4
	decoys    = 4
	// distinct is the fewest pixels in which any pattern differs from a class's.
	distinct = 8
)

// A pattern has a bit for each pixel of a patch.
type pattern uint32

// classPatterns are a ring, a plus, a cross and a Z.
var classPatterns = [classes]pattern{
	0b01110_10001_10001_10001_01110,
	0b00100_00100_11111_00100_00100,
	0b10001_01010_00100_01010_10001,
	0b11111_00010_00100_01000_11111,
}

// A picture is a class's patch among decoys, on dim noise.
type picture struct {
	pixels []byte
	class  int
	patch  image.Rectangle
}

// The streams of pictures. Settings are chosen on validation, never on test.
const (
	trainSplit = iota
	validationSplit
	testSplit
)

func drawPictures(split uint64, count int) []picture {
	rng := rand.New(rand.NewPCG(split, 0x9e3779b97f4a7c15))
	pictures := make([]picture, count)
	for i := range pictures {
		pictures[i] = drawPicture(rng, i%classes)
	}
	return pictures
}

// drawPicture gives each decoy as many lit pixels as the patch of some class, and
// the same range of brightness, so only its shape gives the patch away.
func drawPicture(rng *rand.Rand, class int) picture {
	pixels := make([]byte, side*side)
	for i := range pixels {
		pixels[i] = byte(rng.IntN(64))
	}
	var taken []image.Rectangle
	for len(taken) <= decoys {
		box := image.Rect(0, 0, patchSide, patchSide).Add(image.Pt(rng.IntN(side-patchSide+1), rng.IntN(side-patchSide+1)))
		if slices.ContainsFunc(taken, box.Overlaps) {
			continue
		}
		shape := classPatterns[class]
		if len(taken) > 0 {
			shape = drawDecoy(rng)
		}
		for bit := range patchSide * patchSide {
			if shape>>bit&1 == 1 {
				pixels[(box.Min.Y+bit/patchSide)*side+box.Min.X+bit%patchSide] = byte(160 + rng.IntN(96))
			}
		}
		taken = append(taken, box)
	}
	return picture{pixels, class, taken[0]}
}

func drawDecoy(rng *rand.Rand) pattern {
	for {
		var decoy pattern
		lit := bits.OnesCount32(uint32(classPatterns[rng.IntN(classes)]))
		for _, bit := range rng.Perm(patchSide * patchSide)[:lit] {
			decoy |= 1 << bit
		}
		if !slices.ContainsFunc(classPatterns[:], func(p pattern) bool { return bits.OnesCount32(uint32(p^decoy)) < distinct }) {
			return decoy
		}
	}
}

func writeIDX(folder, part string, pictures []picture) error {
	var pixels, labels []byte
	for _, p := range pictures {
		pixels, labels = append(pixels, p.pixels...), append(labels, byte(p.class))
	}
	return datasettest.WritePart(folder, part, side, pixels, labels)
}
