package sweep

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// shard takes the cells whose position leaves this remainder.
type shard struct{ index, count int }

func (s shard) has(position int) bool { return position%s.count == s.index }

// findShard reads --shard, which is I/N, N alone or empty, and fills in the rest from a scheduler's variables.
func findShard(flag string) (shard, error) {
	indexText, countText, hasIndex := strings.Cut(flag, "/")
	if !hasIndex {
		indexText, countText = os.Getenv("JOB_COMPLETION_INDEX"), flag // Kubernetes gives the index only
	}
	switch {
	case flag == "" && os.Getenv("SLURM_ARRAY_TASK_ID") != "":
		return slurmShard()
	case flag == "" && indexText == "":
		return shard{0, 1}, nil
	case flag == "":
		return shard{}, errors.New("an indexed Job is not told its number of completions: pass it as --shard N")
	}
	index, indexErr := strconv.Atoi(indexText)
	count, countErr := strconv.Atoi(countText)
	if indexErr != nil || countErr != nil || count < 1 || index < 0 || index > count {
		return shard{}, fmt.Errorf("--shard takes I/N, with I from 1 to N or from 0 to N-1, not %q", flag)
	}
	return shard{index % count, count}, nil
}

func slurmShard() (shard, error) {
	var err error
	read := func(name string) int {
		n, failure := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_" + name))
		err = errors.Join(err, failure)
		return n
	}
	id, first, last, count := read("ID"), read("MIN"), read("MAX"), read("COUNT")
	if err != nil || last-first+1 != count || id < first || id > last {
		return shard{}, errors.New("the Slurm array is not an unbroken range such as 0-7: pass --shard I/N")
	}
	return shard{id - first, count}, nil
}
