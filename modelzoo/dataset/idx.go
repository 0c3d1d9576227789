package dataset

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moot/moot/internal/preprocess"
)

// maxIDXBytes bounds one uncompressed IDX file.
const maxIDXBytes = 4 << 30

// idxName matches MNIST's file names and their usual variations, such as
// "t10k-images.idx3-ubyte" and "emnist-digits-test-labels-idx1-ubyte.gz".
var idxName = regexp.MustCompile(`(?i)^(?:[^.].*[-_])?(train|t10k|test)[-_](images|labels)[-_.]idx\d[-_.]ubyte(\.gz)?$`)

// readIDXFolder knows a copy of Fashion-MNIST by its test files, and names its classes.
func readIDXFolder(_ context.Context, folder string, _ request) (*source, error) {
	paths, err := findIDXFiles(folder)
	if err != nil {
		return nil, err
	}
	src := &source{numbered: true, spec: preprocess.Spec{Kind: preprocess.Image}}
	var sums []string
	var classes byPart[[]string]
	for _, name := range []string{"train", "test"} {
		part := partNames[name]
		set, images, labels := src.parts()[part], paths[name+" images"], paths[name+" labels"]
		switch {
		case images == "" && labels == "":
			continue
		case images == "" || labels == "":
			return nil, fmt.Errorf("%s lacks its partner: both images and labels are needed", images+labels)
		}
		if *set, sums, err = readIDXFiles(images, labels); err != nil {
			return nil, err
		}
		for _, label := range (*set).Labels() {
			classes[part] = append(classes[part], strconv.Itoa(label))
		}
	}
	src.labelBy(classes)
	if slices.Equal(sums, fashionMNIST.sums[2:]) && len(src.classes) == len(fashionMNIST.classes) {
		src.classes, src.numbered, src.mirrorable = slices.Clone(fashionMNIST.classes), false, fashionMNIST.mirrorable
	}
	return src, nil
}

// findIDXFiles returns paths by role, such as "test labels".
func findIDXFiles(folder string) (map[string]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	paths := map[string]string{}
	for _, entry := range entries {
		match := idxName.FindStringSubmatch(strings.ToLower(entry.Name()))
		if match == nil || entry.IsDir() {
			continue
		}
		role := strings.Replace(match[1], "t10k", "test", 1) + " " + match[2]
		path := filepath.Join(folder, entry.Name())
		if other := paths[role]; other != "" && other+".gz" != path {
			return nil, fmt.Errorf("both %s and %s could be the %s; keep one", other, path, role)
		}
		paths[role] = path
	}
	return paths, nil
}

// readIDXFiles also returns the SHA-256 sums of the two files.
func readIDXFiles(imagesPath, labelsPath string) (*Set, []string, error) {
	var arrays [2]idxArray
	for i, path := range []string{imagesPath, labelsPath} {
		file, err := os.Open(path)
		if err != nil {
			return nil, nil, err
		}
		arrays[i], err = decodeIDX(file)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	set, err := imageSet(arrays[0], arrays[1])
	if err != nil {
		return nil, nil, fmt.Errorf("%s and %s: %w", imagesPath, labelsPath, err)
	}
	return set, []string{arrays[0].sum, arrays[1].sum}, nil
}

type idxArray struct {
	shape  []int
	values []byte
	sum    string // SHA-256 of the unpacked file
}

// decodeIDX reads an IDX array of bytes, gzipped or not. It goes by the content,
// since browsers often unpack such files and leave ".gz" on the name.
func decodeIDX(r io.Reader) (idxArray, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return idxArray{}, err
		}
	}
	digest := sha256.New()
	r = io.TeeReader(r, digest)
	const unsignedByte = 0x08
	var header struct {
		Zero       uint16
		Type, Rank uint8
	}
	if binary.Read(r, binary.BigEndian, &header) != nil || header.Zero != 0 || header.Type != unsignedByte {
		return idxArray{}, errors.New("not an IDX file of unsigned bytes")
	}
	sides := make([]uint32, header.Rank)
	if err := binary.Read(r, binary.BigEndian, sides); err != nil {
		return idxArray{}, fmt.Errorf("the header is cut short: %w", err)
	}
	var array idxArray
	size := uint64(1)
	for _, side := range sides {
		if size *= uint64(side); size == 0 || size >= maxIDXBytes {
			return idxArray{}, fmt.Errorf("its shape %v is empty or over the limit of %d GiB", sides, maxIDXBytes>>30)
		}
		array.shape = append(array.shape, int(side))
	}
	// The buffer grows with what is there, not with what the header claims.
	var err error
	if array.values, err = io.ReadAll(io.LimitReader(r, int64(size)+1)); err != nil {
		return idxArray{}, err
	}
	if uint64(len(array.values)) != size {
		return idxArray{}, fmt.Errorf("its length does not fit its shape %v; it may be cut short", sides)
	}
	array.sum = fmt.Sprintf("%x", digest.Sum(nil))
	return array, nil
}

func imageSet(images, labels idxArray) (*Set, error) {
	if len(images.shape) != 3 || len(labels.shape) != 1 || images.shape[0] != labels.shape[0] {
		return nil, fmt.Errorf("expected images [n height width] and labels [n], found %v and %v", images.shape, labels.shape)
	}
	height, width := images.shape[1], images.shape[2]
	set := &Set{shape: []int{1, height, width}, members: make([]member, len(labels.values))}
	for i, label := range labels.values {
		set.members[i] = member{example: pixels(images.values[i*height*width:][:height*width]), label: int(label)}
	}
	return set, nil
}
