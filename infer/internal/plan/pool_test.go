package plan

import "testing"

func TestAFrameServesOneRunAtATimeOnAnyCore(t *testing.T) {
	var s schedule
	first := s.frame()
	s.frames.put(first)
	s.frames.recent.Get() // as another core would find it
	if s.frame() != first {
		t.Error("a frame was made while one was idle")
	}
	s.frames.recent.Put(first) // as the first core still has it
	if s.frame() == first {
		t.Error("a frame in use was handed out again")
	}
}
