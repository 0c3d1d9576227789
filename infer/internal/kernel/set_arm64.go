package kernel

func nativeSets() []*set { return []*set{{name: "neon", lanes: 4, routines: &routinesNEON}} }
