"""Writes a random Go program of goroutines, calls, panics and waits, which logs what it does."""
import random

from harness.paths import PROGRAMS

LEVELS = 6
WIDTH = 7
FRAME_SIZES = (0, 0, 0, 200, 3000, 40000)


class Writer:
    """Function f<level><index> calls only deeper levels, so every program ends."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)

    def call(self, level: int, log: str = "l") -> str:
        """The caller logs the call, so the log sees a return only if there was one."""
        name = f"f{min(level, LEVELS)}{self.chance.randrange(WIDTH)}"
        return f'c := {log}.enter("main.{name}"); {name}({log}, next(&n)); {log}.leave(c)'

    def statement(self, level: int) -> str:
        deeper = level + self.chance.choice((1, 1, 1, 2))
        start = f"l.start(n, func(l *log, n uint64) {{ {self.call(deeper)} }})"
        choices = [
            (10, f"{{ {self.call(deeper)} }}"),
            (3, f"for i := next(&n) % 4; i > 0; i-- {{ {self.call(deeper)} }}"),
            (2, f"defer func() {{ {self.call(LEVELS)} }}()"),
            (2, "defer func(top int) { if recover() != nil { l.land(top) } }(len(l.stack))"),
            (2, 'if next(&n)%4 == 0 { panic("planned") }'),
            (1, "if next(&n)%4 == 0 { *nowhere = 1 }"),
            (1, "if next(&n)%12 == 0 { runtime.Goexit() }"),
            (1, start),
            (1, f"<-{start}"),
            (1, "if next(&n)%8 == 0 { l.sleep() }"),
            (1, "shared.Lock(); runtime.Gosched(); shared.Unlock()"),
            (1, "if next(&n)%200 == 0 { runtime.GC() }"),
            (1, "if next(&n)%3 == 0 { return }"),
        ]
        weights, texts = zip(*choices)
        return str(self.chance.choices(texts, weights)[0])

    def function(self, level: int, index: int) -> str:
        """Those of the last level are calm, so that deferred calls raise nothing themselves."""
        frame = self.chance.choice(FRAME_SIZES)
        lines = [f"var room [{frame}]byte; l.use(room[:], n)" if frame else "l.sum += n"]
        if level < LEVELS:
            lines += [self.statement(level) for _ in range(self.chance.randint(2, 6))]
        body = "".join(f"\t{line}\n" for line in lines)
        return f"//go:noinline\nfunc f{level}{index}(l *log, n uint64) {{\n{body}}}\n"


def random_program(seed: int) -> str:
    writer = Writer(seed)
    roots = "".join(f"\tfunc(l *log, n uint64) {{ {writer.call(0)} }},\n" for _ in range(30))
    return "\n".join([(PROGRAMS / "go/own_log.go").read_text(),
                      f"var roots = []func(*log, uint64){{\n{roots}}}\n",
                      *(writer.function(level, index)
                        for level in range(LEVELS + 1) for index in range(WIDTH))])
