package main

// A method is a row of the Advocacy Learning tables.
type method struct {
	name string
	set  set
}

var (
	random      = method{"Random", set{"method": "random"}}
	attention   = method{"Attention", set{"method": "attention"}}
	multi       = method{"Multi-Attention", set{"method": "multi-attention"}}
	honest      = method{"Honest Advocacy", set{"method": "honest", "grounding": "0"}}
	advocacy    = method{"Advocacy", set{"method": "advocacy"}}
	judge       = method{"Judge alone (control)", set{"method": "judge"}}
	cooperative = method{"Cooperative (control)", set{"method": "cooperative"}}
	grounded    = method{"moot's default", set{"method": "honest", "grounding": ""}}

	methods = []method{random, attention, multi, honest, advocacy, judge, cooperative, grounded}
)

// A column is a data set of the paper's tables 1 and 2.
type column struct {
	name    string
	set     set
	measure measure
	// paper holds the paper's mean and deviation over five seeds, for the first five methods.
	paper [5][2]float64
}

var (
	mnist = column{"MNIST", set{"data": "mnist"}, accuracy,
		[5][2]float64{{99.16, 0.08}, {99.16, 0.30}, {99.33, 0.09}, {99.32, 0.08}, {99.42, 0.05}}}
	fashion = column{"Fashion-MNIST", set{"data": "fashion-mnist"}, accuracy,
		[5][2]float64{{88.69, 0.72}, {89.71, 0.86}, {90.11, 0.40}, {90.81, 0.34}, {91.62, 0.41}}}
	physionet = column{"PhysioNet", set{"data": "$DATA_DIR/physionet2012"}, aupr, // the paper's are for MIMIC-III
		[5][2]float64{{39.26, 1.51}, {45.79, 1.80}, {45.74, 1.71}, {46.34, 1.73}, {39.03, 4.58}}}
	imbalanced = column{"Imbalanced MNIST", set{"data": "imbalanced-mnist"}, accuracy,
		[5][2]float64{{99.02, 0.08}, {98.68, 0.48}, {99.00, 0.13}, {99.17, 0.06}, {99.17, 0.14}}}
	binary = column{"Binary MNIST", set{"data": "binary-mnist"}, accuracy,
		[5][2]float64{{98.58, 1.35}, {99.23, 0.22}, {99.32, 0.14}, {99.31, 0.13}, {98.72, 0.58}}}
)

// score returns a method's scores in this column, among the runs that also have the other settings.
func (c column) score(rs runs, m method, others ...set) sample {
	return rs.where(c.set, m.set).where(others...).sample(c.measure)
}
