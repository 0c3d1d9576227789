package plan

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/moot/moot/infer/internal/tensor"
)

// cacheSize is the number of plans that a Program keeps.
const cacheSize = 32

// A cache holds the plans used most recently. A hit takes no lock and, as a rule, writes nothing.
type cache struct {
	plans atomic.Pointer[[]*plan] // oldest first; replaced, never changed
	mu    sync.Mutex              // held to replace plans
}

func (p *Program) planFor(ctx context.Context, inputs []tensor.Tensor) (*plan, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if found := p.cache.find(inputs); found != nil {
		return found, nil
	}
	made, err := p.newPlan(ctx, inputs)
	if err != nil {
		return nil, err
	}
	return p.cache.add(made, inputs), nil
}

func (c *cache) list() []*plan {
	if plans := c.plans.Load(); plans != nil {
		return *plans
	}
	return nil
}

func (c *cache) find(inputs []tensor.Tensor) *plan {
	for _, p := range c.list() {
		if p.suits(inputs) {
			if !p.used.Load() {
				p.used.Store(true)
			}
			return p
		}
	}
	return nil
}

// add stores a plan and returns it, or returns the one that another caller stored first.
func (c *cache) add(made *plan, inputs []tensor.Tensor) *plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	if found := c.find(inputs); found != nil {
		return found
	}
	plans := slices.Clone(c.list())
	if len(plans) == cacheSize {
		// Second chance: a plan that was used since it last came to the front goes to the back.
		for range cacheSize {
			if !plans[0].used.Swap(false) {
				break
			}
			plans = append(plans[1:], plans[0])
		}
		plans = slices.Delete(plans, 0, 1)
	}
	plans = append(plans, made)
	c.plans.Store(&plans)
	return made
}

func (p *plan) suits(inputs []tensor.Tensor) bool {
	for i := range p.inputs {
		want := &p.inputs[i]
		if !slices.Equal(want.Shape, inputs[i].Shape) || want.Bytes != nil && !bytes.Equal(want.Bytes, inputs[i].Bytes) {
			return false
		}
	}
	return true
}
