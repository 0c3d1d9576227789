#include "textflag.h"

// func relax()
TEXT ·relax(SB), NOSPLIT, $0-0
	ISB $15 // most cores treat YIELD as no pause at all
	RET
