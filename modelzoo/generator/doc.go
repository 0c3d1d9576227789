// Package generator holds the networks, tasks and scoring of "One Shot Robust
// Parameter Generation" (Manglik, Kulkarni and Khirodkar).
//
// A generator reads the 1,000 labelled points of a two-class [Task] and emits,
// in one forward pass, a normal distribution over the [Boundary] that separates
// them. It is judged on the task's oracle set, which it never sees: [Score]
// sets it beside a linear SVM fitted to each task and the Bayes classifier.
package generator
