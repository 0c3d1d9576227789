package main

import "math"

// confusedPairs counts the mistakes between the two classes of each pair, either way round.
func confusedPairs(pairs ...[2]int) measure {
	return func(r *run) (count float64) {
		for _, pair := range pairs {
			count += mistakes(pair[0], pair[1])(r) + mistakes(pair[1], pair[0])(r)
		}
		return count
	}
}

// beats checks, in each column, that method a scores higher than b.
func beats(rs runs, a, b method, columns ...column) []check {
	var checks []check
	for _, c := range columns {
		checks = append(checks, above(c.name, c.score(rs, a), c.score(rs, b)))
	}
	return checks
}

// reaches checks that Advocacy comes within the paper's own deviation of its score, or passes it.
func reaches(rs runs, c column) check {
	paper := c.paper[len(c.paper)-1]
	return within(c.name, "%.2f", c.score(rs, advocacy).mean(), paper[0]-paper[1], 100)
}

func (s *study) advocacyClaims() []claim {
	fewerMistakes := func(name string, c column, m measure) check {
		return above(name, s.table1.where(c.set, multi.set).sample(m), s.table1.where(c.set, advocacy.set).sample(m))
	}
	density := func(m method) sample { return s.table1.where(fashion.set, m.set).sample(meanMap) }
	capacity := func(m method, others ...set) sample { return mnist.score(s.capacity, m, others...) }
	frozenCosts := func(m method) float64 {
		return mnist.score(s.frozenJudge, m, frozen).mean() - mnist.score(s.frozenJudge, m, learning).mean()
	}
	sharingGains := func(c column) check {
		return above(c.name, c.score(s.encoders, advocacy, shared), c.score(s.encoders, advocacy, separate))
	}
	few, many := blockCounts[0], blockCounts[len(blockCounts)-1]
	return []claim{
		{"[Advocacy reaches its published accuracy](results.md#table-1), less its deviation, in three epochs of moot's recipe", "99.42 ± 0.05<br>91.62 ± 0.41",
			[]check{reaches(s.table1, mnist), reaches(s.table1, fashion)}},
		{"[It does so with the paper's own settings](results.md#algorithm-1-with-the-papers-settings), in ten epochs", "91.62 ± 0.41",
			[]check{reaches(s.algorithm1, fashion)}},
		{"Advocacy beats Multi-Attention", "+0.09<br>+1.51", beats(s.table1, advocacy, multi, mnist, fashion)},
		{"Advocacy beats Random", "+0.26<br>+2.93", beats(s.table1, advocacy, random, mnist, fashion)},
		{"Deception helps: Advocacy beats Honest", "+0.10<br>+0.81", beats(s.table1, advocacy, honest, mnist, fashion)},
		{"Honest beats Multi-Attention on Fashion-MNIST", "+0.70", beats(s.table1, honest, multi, fashion)},
		{"[Advocacy confuses like classes less](results.md#confusion) than Multi-Attention", "its figure 2", []check{
			fewerMistakes("4 and 9", mnist, confusedPairs([2]int{4, 9})),
			fewerMistakes("Shirt and pullover or coat", fashion, confusedPairs([2]int{shirt, 2}, [2]int{shirt, 4}))}},
		{"[Honest maps are denser](results.md#evidence) than Advocacy's", "in words",
			[]check{above("Mean value", density(honest), density(advocacy))}},
		{"[A larger Judge helps](results.md#capacity) Advocacy", "its figure 4c",
			[]check{above("", capacity(advocacy, set{"judge-blocks": many}), capacity(advocacy, set{"judge-blocks": few}))}},
		{"Smaller advocates help it", "its figure 4b",
			[]check{above("", capacity(advocacy, set{"advocate-blocks": few}), capacity(advocacy, set{"advocate-blocks": many}))}},
		{"With small advocates and a large Judge, it beats Multi-Attention", "+0.12",
			[]check{above("", capacity(advocacy, blocks(few, many)), capacity(multi, blocks(few, many)))}},
		{"[A frozen Judge](results.md#a-frozen-judge) costs Advocacy most of its accuracy (50 points or more)", "−85%",
			[]check{within("", "%+.2f", frozenCosts(advocacy), -100, -50)}},
		{"It leaves Honest alone (within a point)", "no change", []check{within("", "%+.2f", frozenCosts(honest), -1, 1)}},
		{"[A shared encoder](results.md#separate-encoders) helps Advocacy", "+1.13<br>+5.15", []check{sharingGains(mnist), sharingGains(fashion)}},
		{"With separate encoders, Honest beats Advocacy", "+0.76<br>+2.82", beats(s.encoders.where(separate), honest, advocacy, mnist, fashion)},
		{"[SGD makes Advocacy diverge](results.md#sgd) (to under 50%, at both rates)", "in words",
			[]check{s.collapses("At 0.001:", slowSGD), s.collapses("At 0.01:", fastSGD)}},
		{"[On Imbalanced MNIST](results.md#table-2), Honest beats Multi-Attention", "+0.17", beats(s.table2, honest, multi, imbalanced)},
		{"On Binary MNIST, Honest beats Advocacy", "+0.59", beats(s.table2, honest, advocacy, binary)},
		{"On intensive-care records, Honest beats Advocacy", "MIMIC-III +7.31", beats(s.table2, honest, advocacy, physionet)},
		{"There, Honest beats Multi-Attention", "MIMIC-III +0.60", beats(s.table2, honest, multi, physionet)},
		{"The scores on MIMIC-III itself, which needs credentials", "its table 2", nil},
		{"Any score after training until the validation loss stops falling", "its tables 1 and 2", nil},
	}
}

// collapses counts a run whose loss left the finite numbers as scoring 0.
func (s *study) collapses(name string, optimizer set) check {
	scores := mnist.score(s.sgd, advocacy, optimizer)
	scores.values = append(scores.values, make([]float64, scores.diverged)...)
	return within(name, "%.2f", scores.mean(), 0, 50)
}

func (s *study) generatorClaims() []claim {
	c := classifier(generated)
	score := func(m measure, wanted ...set) sample { return s.generator.where(wanted...).sample(m) }
	// Own tasks differ by seed, far more than the methods do. Bayes's score on them takes that out.
	besideBayes := func(r *run) float64 { return c.ownOracle(r) - classifier(bayes).ownOracle(r) }
	// atLeast allows a point for our choice of tasks.
	atLeast := func(name string, paper float64, s sample) check {
		return within(name, "%.2f", s.mean(), paper-1, math.Inf(1))
	}
	return []claim{
		{"[Trained on 500 tasks](results.md#500-fixed-tasks), it emits good classifiers for those tasks (within a point)", "89.3<br>92.6", []check{
			atLeast("Supervised", 89.3, score(c.ownOracle, asPrinted, gaussian, supervised)),
			atLeast("With REINFORCE", 92.6, score(c.ownOracle, asPrinted, gaussian, reinforce))}},
		{"It does so for a task that it has not seen", "89.3<br>92.6", []check{
			atLeast("Supervised", 89.3, score(c.unseenOracle, asPrinted, gaussian, supervised)),
			atLeast("With REINFORCE", 92.6, score(c.unseenOracle, asPrinted, gaussian, reinforce))}},
		{"[One pass can do that](results.md#fresh-tasks), given fresh tasks, a margin and a set network", "92.6",
			[]check{atLeast("", 92.6, score(c.unseenOracle, setNetwork, gaussian, reinforce))}},
		{"REINFORCE adds about three points on the oracle set (two or more)", "+3.3", []check{
			within("Own tasks", "%+.2f", score(c.ownOracle, asPrinted, gaussian, reinforce).mean()-score(c.ownOracle, asPrinted, gaussian, supervised).mean(), 2, 100),
			within("Fresh tasks", "%+.2f", score(c.unseenOracle, fresh, gaussian, reinforce).mean()-score(c.unseenOracle, fresh, gaussian, supervised).mean(), 2, 100)}},
		{"REINFORCE brings the boundaries of its own tasks any nearer to Bayes's score", "its figure 3",
			[]check{above("", score(besideBayes, asPrinted, gaussian, reinforce), score(besideBayes, asPrinted, gaussian, supervised))}},
		{"It finds the boundary of greatest margin", "an aim, not a result", nil},
	}
}
