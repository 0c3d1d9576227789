package generator

import "testing"

func TestReinforceAlternatesAfterPretraining(t *testing.T) {
	s := Defaults
	s.Epochs, s.Steps, s.Pretrain = 2, 5, 0.5
	for method, want := range map[string]string{Supervised: "hhhhhhhhhh", Reinforce: "hhhhhRhRhR"} {
		s.Method = method
		for step, letter := range want {
			if got := s.reinforces(step); got != (letter == 'R') {
				t.Errorf("--method %s: reinforces(%d) = %t", method, step, got)
			}
		}
	}
}
