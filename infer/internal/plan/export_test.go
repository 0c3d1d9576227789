package plan

// SliceEverything makes every batch run in slices of about so many bytes, until restore is called.
func SliceEverything(bytes int) (restore func()) {
	oldBytes, oldWork := sliceBytes, minSliceWork
	sliceBytes, minSliceWork = bytes, 0
	return func() { sliceBytes, minSliceWork = oldBytes, oldWork }
}

// CachedPlans counts the plans that p holds.
func (p *Program) CachedPlans() int { return len(p.cache.list()) }

const CacheSize = cacheSize

var CanonicalizeNaNs = canonicalizeNaNs
