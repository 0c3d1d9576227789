package plan

import (
	"slices"
	"sync"
	"weak"
)

// A framePool holds idle frames, until the garbage collector frees them.
//
// A sync.Pool alone hides each core's last frame from the others, so one caller
// that moves between cores would leave an arena on each.
type framePool struct {
	recent sync.Pool // of *frame; one that was since taken through all is busy
	mu     sync.Mutex
	all    []weak.Pointer[frame]
}

func (f *frame) claim() bool { return f.busy.CompareAndSwap(false, true) }

// get returns an idle frame, or nil if every frame is in use.
func (p *framePool) get() *frame {
	for found := p.recent.Get(); found != nil; found = p.recent.Get() {
		if f := found.(*frame); f.claim() {
			return f
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pointer := range p.all {
		if f := pointer.Value(); f != nil && f.claim() {
			return f
		}
	}
	return nil
}

// add records a new frame, which is in use until it is put.
func (p *framePool) add(f *frame) {
	f.claim()
	p.mu.Lock()
	defer p.mu.Unlock()
	freed := func(pointer weak.Pointer[frame]) bool { return pointer.Value() == nil }
	p.all = append(slices.DeleteFunc(p.all, freed), weak.Make(f))
}

func (p *framePool) put(f *frame) {
	f.busy.Store(false)
	p.recent.Put(f)
}
