// Package fit makes a classifier for a labelled table, with no training loop, no
// tuning and no cgo: an embedded generator reads the table and emits the weights.
//
//	classifier, err := fit.File(ctx, "penguins.csv", fit.Options{Label: "species"})
//	err = classifier.Save("penguins.onnx")
//
// The file is a stand-alone ONNX model that holds no row of the table. A service
// loads it with [infer.Load] and calls [infer.Model.ClassifyRow], without
// importing this package.
package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moot/moot/internal/preprocess"
	"github.com/moot/moot/internal/table"
)

// Options says what to fit. Only Label is needed. A column is given by its name,
// or by its position: from "1", or from "-1" for the last.
type Options struct {
	// Label is the column to predict.
	Label string
	// Linear asks for a linear classifier, whose [Classifier.Weights] can be read.
	Linear bool
	// CrossValidate asks for a [Classifier.Score], at the cost of up to five more fits.
	CrossValidate bool

	// Ignore, Numbers and Categories overrule how columns would be read.
	Ignore, Numbers, Categories []string

	// The rest settle what a table leaves open; an error says when one is needed.
	Header  *bool  // whether a file begins with column names
	Sheet   string // of a workbook
	Decimal Decimal
	Dates   DateOrder
}

// Decimal is the mark between a number's whole part and its fraction.
type Decimal = preprocess.Decimal

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder = preprocess.DateOrder

// The values of Decimal and DateOrder.
const (
	DecimalPoint = preprocess.Point
	DecimalComma = preprocess.Comma
	DayFirst     = preprocess.DayFirst
	MonthFirst   = preprocess.MonthFirst
)

func (o Options) format() (table.Format, error) {
	if o.Label == "" {
		return table.Format{}, errors.New("no label column was given")
	}
	format := table.Format{Header: o.Header, Sheet: o.Sheet, Notation: preprocess.Notation{Decimal: o.Decimal, Order: o.Dates}}
	return format, format.Check()
}

// File fits a classifier to a CSV, TSV or xlsx file.
func File(ctx context.Context, path string, options Options) (*Classifier, error) {
	format, err := options.format()
	if err != nil {
		return nil, err
	}
	t, err := table.Read(path, format, options.Label)
	if err != nil {
		return nil, err
	}
	classifier, err := fitTable(ctx, t, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return classifier, nil
}

// Rows fits a classifier to rows of text, which are read as a file's cells are.
// With a nil header the columns are named "column 1", "column 2" and so on.
func Rows(ctx context.Context, header []string, rows [][]string, options Options) (*Classifier, error) {
	format, err := options.format()
	if err != nil {
		return nil, err
	}
	t, err := table.New(header, rows, format.Notation)
	if err != nil {
		return nil, err
	}
	return fitTable(ctx, t, options)
}

// Numbers fits a classifier to rows of numbers, with NaN for a missing cell, and
// one label for each row. The names may be nil. Options.Label, which may be
// empty, names the column of labels.
func Numbers(ctx context.Context, names []string, rows [][]float64, labels []string, options Options) (*Classifier, error) {
	if names != nil {
		names = append(slices.Clip(names), options.Label)
	}
	t, err := table.NewNumbers(names, rows, labels)
	if err != nil {
		return nil, err
	}
	options.Label = t.Names[len(t.Names)-1]
	return fitTable(ctx, t, options)
}
