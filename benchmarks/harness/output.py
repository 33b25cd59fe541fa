"""Results as Markdown tables."""

import statistics


def format_duration(seconds):
    if seconds < 0.9995e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_by_ratio(timings):
    """Print (operation, input, peer, peer's seconds, our seconds) tuples, lowest ratio first."""
    print_header("Operation", "Input", "Peer", "nervura", "Ratio")
    ratios = []
    for operation, input_name, peer_name, peer_seconds, seconds in sorted(
        timings, key=lambda timing: timing[3] / timing[4]
    ):
        ratios.append(peer_seconds / seconds)
        peer_cell = f"{peer_name} {format_duration(peer_seconds)}"
        print_row(operation, input_name, peer_cell, format_duration(seconds), f"{ratios[-1]:.1f}x")
    pass_count, median = sum(ratio >= 2 for ratio in ratios), statistics.median(ratios)
    print(f"\n{pass_count} of {len(ratios)} reach 2x. The median is {median:.1f}x.")
