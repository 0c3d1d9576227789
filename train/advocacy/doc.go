// Package advocacy trains advocacy nets, by each method of the paper and by two controls.
//
// The methods share one step. The Judge learns from its cross-entropy, and a
// method is a rule for the gradient that passes from the Judge's input back to the
// advocates. docs/advocacy.md states each rule, and what the recipes change.
//
// It needs the build tag libtorch.
package advocacy
