"""The names cache, beside copying everything and copying one shard."""

import json
import statistics
import subprocess
from functools import partial

from tools.bench.harness import Bench
from tools.servers.clients import BUILD

# For each structure: its shards, and names times events that it can afford in about a second.
STRUCTURES = {"Stoker": (0, 10**12), "sharded": (256, 10**8), "copying": (1, 2 * 10**6)}


def measure(structure: str, size: int, burst: int) -> dict[str, float]:
    shards, budget = STRUCTURES[structure]
    command = [BUILD / "stoker_bench_names", shards, size, min(burst, max(budget // size, 2), 100_000), burst]
    result: dict[str, float] = json.loads(subprocess.check_output([str(part) for part in command]))
    return result


def run(bench: Bench) -> None:
    sizes = bench.size([1_000, 100_000, 1_000_000], [1_000, 10_000])
    burst = bench.size(100_000, 3_000)
    bench.note("An event is a create, rename or drop, published alone, while another thread looks up random names.")
    bench.note("The baselines are hash maps of shared entries, whole or in 256 shards. Names have 9 + 22 characters.")
    sides = {f"{name} at {size:,}": partial(measure, name, size, burst) for size in sizes for name in STRUCTURES}
    results = bench.interleave(sides, rounds=3)

    def each(metric: str) -> dict[str, list[float]]:
        return {label: [result[metric] for result in rounds] for label, rounds in results.items()}

    event_us = each("event_us")
    small, large = f"at {sizes[0]:,}", f"at {sizes[-1]:,}"
    ours = f"Stoker {large}"
    bench.ratio("One event", event_us, ours, f"Stoker {small}", "µs", at_most=3)
    bench.ratio("One event", event_us, f"copying {large}", ours, "µs", at_least=1000)
    bench.ratio("One event", event_us, f"sharded {large}", ours, "µs")
    bench.figure(f"{burst:,} commits {large}", [us * burst / 1e6 for us in event_us[ours]], "s")
    for name in STRUCTURES:
        label = f"{name} {large}"
        seconds_limit, bytes_limit = (1, 250) if label == ours else (None, None)
        bench.figure(f"One commit of {burst:,} events, {label}", each("burst_s")[label], "s", at_most=seconds_limit)
        bench.figure(f"Look-ups during events, {label}", each("reads_per_s")[label], "a second")
        bench.figure(f"Memory, {label}", each("bytes_per_name")[label], "bytes a name", at_most=bytes_limit)
    lines = {
        name: [(size, statistics.median(event_us[f"{name} at {size:,}"])) for size in sizes] for name in STRUCTURES
    }
    bench.plot("event", lines, "names", "µs for one event", log_x=True, log_y=True)
