"""Training speed at 2 x 256, batch 50 x 25, against the peers and the matrix-product limit.

A ratio compares the same arithmetic in the same precision.
"""

from pathlib import Path

from benchmarks.harness import TUNED_ALLOCATOR, Bench, Contestant, print_table
from word_rnn.nn.hardware.processor import cpu_has_bfloat16

SHAPE = "--tokenizer whitespace --batch_size 50 --seq_length 25 --valid_fraction 0 --mix network"
OUR_STEPS = 80
PEER_STEPS = 20
# Fastest first. Emulated bfloat16 is slower than float32, so nobody would choose it.
PRECISIONS = ["bfloat16", "float32"] if cpu_has_bfloat16() else ["float32"]


def exact(bench: Bench) -> None:
    """The exact softmax over 10,000 words, in each precision that the CPU has."""
    text = bench.data / "ptb/ptb.train.txt"
    contestants: dict[str, Contestant] = {}
    for precision in PRECISIONS:
        contestants[f"word_rnn {precision}"] = _ours(bench, text, f"--softmax full --precision {precision}")
        contestants |= _torch(bench, f"PyTorch {precision}", "speed", text, PEER_STEPS, precision)
        contestants[f"limit {precision}"] = bench.module("peers.matrix_limit", precision, 10_000)
    contestants["Keras float32"] = bench.module("peers.keras_lstm", text, PEER_STEPS)
    _report(bench, contestants)


def sampled(bench: Bench) -> None:
    """The default step at 25,670 words, against PyTorch with the same recipe, in each precision that the CPU has."""
    text = bench.data / "tinyshakespeare/input.txt"
    contestants: dict[str, Contestant] = {}
    for precision in PRECISIONS:
        contestants[f"word_rnn {precision}"] = _ours(bench, text, f"--precision {precision}")
        contestants |= _torch(bench, f"PyTorch with our recipe, {precision}", "recipe", text, OUR_STEPS, precision)
        contestants[f"limit {precision}"] = bench.module("peers.matrix_limit", precision, 1536)
    _report(bench, contestants)


def kernels(bench: Bench) -> None:
    """The default step with the fast kernels, against the equations as they are written."""
    text = bench.data / "tinyshakespeare/input.txt"
    flags = {"plain": "--kernels plain", **{f"fast, {name}": f"--precision {name}" for name in reversed(PRECISIONS)}}
    results = bench.in_turns({name: _ours(bench, text, flag) for name, flag in flags.items()})
    rows = []
    for name, figures in results.items():
        speed = figures["words_per_second"]
        gain = speed / results["plain"]["words_per_second"]
        rows.append([name, f"{speed:,.0f}", f"{gain:.2f}×", f"{figures['functions']['train']['compile_seconds']:.1f}"])
    print_table(["Kernels", "Words a second", "Against plain", "Seconds to compile"], rows)


def _ours(bench: Bench, text: Path, flags: str) -> Contestant:
    return bench.train(text, f"{SHAPE} --max_steps {OUR_STEPS} {flags}")


def _torch(bench: Bench, name: str, peer: str, *arguments: object) -> dict[str, Contestant]:
    return {
        name: bench.module(f"peers.torch_{peer}", *arguments),
        f"{name}, allocator tuned": bench.module(f"peers.torch_{peer}", *arguments, env=TUNED_ALLOCATOR),
    }


def _report(bench: Bench, contestants: dict[str, Contestant]) -> None:
    """Each ratio is that of the word_rnn row above it."""
    rows = []
    ours = 0.0
    for name, figures in bench.in_turns(contestants).items():
        speed = figures["words_per_second"]
        if name.startswith("word_rnn"):
            ours = speed
            rows.append([f"**{name}**", f"**{speed:,.0f}**", "", f"{figures['peak_mb']:,.0f}"])
        elif name.startswith("limit"):
            rows.append([f"{name} ({figures['gflops']:.0f} GFLOP/s)", f"{speed:,.0f}", f"{ours / speed:.0%} of it", ""])
        else:
            rows.append([name, f"{speed:,.0f}", f"{ours / speed:.2f}×", f"{figures['peak_mb']:,.0f}"])
    print_table(["Program", "Words a second", "word_rnn above, against it", "Peak MB"], rows)
