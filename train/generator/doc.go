// Package generator trains the networks of modelzoo/generator, and holds the
// command "moot train generator".
//
// Supervised steps minimise the hinge loss of a sampled boundary on the in-hand
// set. With REINFORCE, the later part of a run alternates them with steps that
// raise the accuracy on the hidden oracle set.
package generator
