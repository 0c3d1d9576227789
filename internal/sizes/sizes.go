// Package sizes holds the arithmetic on shapes and counts that training and inference share.
package sizes

// Product returns the number of values in a tensor of this shape.
func Product(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}
