// Package peak measures the most arithmetic that one core can do.
package peak
