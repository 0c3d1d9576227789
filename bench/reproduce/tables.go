package main

import (
	"fmt"
	"math"
	"slices"
)

// methodsTable is the paper's table 1 or 2.
func methodsTable(rs runs, columns ...column) *table {
	headings := []any{"Method"}
	for _, c := range columns {
		headings = append(headings, c.name, "Paper")
	}
	t := newTable(1, headings...)
	for i, m := range methods {
		row := []any{m.name}
		for _, c := range columns {
			paper := ""
			if i < len(c.paper) {
				paper = fmt.Sprintf("%.2f ± %.2f", c.paper[i][0], c.paper[i][1])
			}
			row = append(row, c.score(rs, m), paper)
		}
		t.add(row...)
	}
	return t
}

var (
	blockCounts = []string{"1", "3"}

	learning = set{"freeze-judge": "0"}
	frozen   = set{"freeze-judge": "2"}
	shared   = set{"separate-encoders": "false"}
	separate = set{"separate-encoders": "true"}
	adam     = set{"optimizer": "adam"}
	slowSGD  = set{"optimizer": "sgd", "lr": "0.001"}
	fastSGD  = set{"optimizer": "sgd", "lr": "0.01"}
)

func blocks(advocate, judge string) set {
	return set{"advocate-blocks": advocate, "judge-blocks": judge}
}

func (s *study) capacityTable() *table {
	t := newTable(0, "Advocate blocks", "Judge blocks", advocacy.name, multi.name)
	for _, a := range blockCounts {
		for _, j := range blockCounts {
			t.add(a, j, mnist.score(s.capacity, advocacy, blocks(a, j)), mnist.score(s.capacity, multi, blocks(a, j)))
		}
	}
	return t
}

// validationAt is the validation accuracy after an epoch.
func validationAt(epoch int) measure {
	return func(r *run) float64 {
		if epoch > len(r.Epochs) {
			return math.NaN()
		}
		return 100 * r.Epochs[epoch-1].Validation["accuracy"]
	}
}

func (s *study) frozenJudgeTable() *table {
	t := newTable(2, "Method", "Judge", "Validation, epoch 2", "Epoch 3", "Epoch 4", "Test")
	for _, m := range []method{honest, advocacy} {
		for _, j := range []method{{"learns on", learning}, {"frozen", frozen}} {
			rs := s.frozenJudge.where(m.set, j.set)
			t.add(m.name, j.name, rs.sample(validationAt(2)), rs.sample(validationAt(3)), rs.sample(validationAt(4)), rs.sample(accuracy))
		}
	}
	return t
}

func (s *study) encodersTable() *table {
	t := newTable(2, "Data", "Method", "Shared", "Paper", "Separate", "Paper")
	add := func(c column, m method, paperShared, paperSeparate string) {
		t.add(c.name, m.name, c.score(s.encoders, m, shared), paperShared, c.score(s.encoders, m, separate), paperSeparate)
	}
	add(mnist, honest, "99.32", "99.05")
	add(mnist, advocacy, "99.42", "98.29")
	add(fashion, honest, "90.81", "89.29")
	add(fashion, advocacy, "91.62", "86.47")
	return t
}

func (s *study) sgdTable() *table {
	t := newTable(1, "Method", "Adam at 0.0001", "SGD at 0.001", "SGD at 0.01")
	for _, m := range []method{multi, advocacy} {
		t.add(m.name, mnist.score(s.sgd, m, adam), mnist.score(s.sgd, m, slowSGD), mnist.score(s.sgd, m, fastSGD))
	}
	return t
}

func (s *study) algorithm1Table() *table {
	t := newTable(1, "Method", "Test accuracy of the weights kept", "Paper")
	t.add(multi.name, fashion.score(s.algorithm1, multi), "90.11")
	t.add(advocacy.name, fashion.score(s.algorithm1, advocacy), "91.62")
	return t
}

// classifiers are those of the real tables, as their result files name them.
var classifiers = []string{"logistic", "svm", "forest", "moot-linear", "moot"}

// realTablesTable has a row for each table, after their mean. The best of each size is bold.
func (s *study) realTablesTable() *table {
	headings := []any{"Table"}
	for _, size := range trainingSizes {
		headings = append(headings, fmt.Sprint(size, " rows: logistic"), "SVM", "Forest", "`--linear`", "moot")
	}
	t := newTable(1, headings...)
	add := func(name string, tables []realTable) {
		row := []any{name}
		for _, size := range trainingSizes {
			var cells []string
			for _, classifier := range classifiers {
				cells = append(cells, number("%.3f", meanAUC(tables, size, classifier)))
			}
			for _, cell := range cells {
				if cell != notRun && cell == slices.Max(cells) {
					cell = "**" + cell + "**"
				}
				row = append(row, cell)
			}
		}
		t.add(row...)
	}
	scored := slices.DeleteFunc(slices.Clone(s.tables), func(t realTable) bool { return t.auc == nil })
	add(fmt.Sprintf("**Mean of %d**", len(scored)), scored)
	for _, table := range s.tables {
		add(table.name(), []realTable{table})
	}
	return t
}

func meanAUC(tables []realTable, size int, classifier string) float64 {
	var all sample
	for _, t := range tables {
		all.values = append(all.values, t.auc[size][classifier]...)
	}
	return all.mean()
}
