package kernel

func nativeSets() []*set { return []*set{{"neon", 4, &routinesNEON}} }
