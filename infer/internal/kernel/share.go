package kernel

import (
	"github.com/moot/moot/infer/internal/parallel"
)

// This file cuts work into tasks for the threads.

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }

// share is the part-th of parts nearly equal ranges of [0, n).
func share(n, part, parts int) (from, to int) { return n * part / parts, n * (part + 1) / parts }

// minSharedWork is the number of multiply-adds, about two microseconds' worth,
// below which handing work to another core costs more than it saves.
const minSharedWork = 200_000

// partsFor is the number of tasks into which to cut each of some equal jobs.
func partsFor(jobs, workEach, threads int) int {
	if parallel.SharesEvenly(jobs, threads) {
		return 1
	}
	return max(min(threads, workEach/minSharedWork), 1)
}

// tasksFor is the number of tasks to make of an image's units of work: enough to
// go round the threads, and none so long that a late thread holds up the rest.
func tasksFor(units, work int, p Problem) int {
	return min(units, roundUp(ceilDiv(work, 4*minSharedWork), partsFor(p.Batch, work, p.Threads)))
}
