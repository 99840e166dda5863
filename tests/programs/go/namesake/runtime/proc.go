package runtime

//go:noinline
func Start() int { return runtime_step() + 1 }

//go:noinline
func runtime_step() int { return 1 }
