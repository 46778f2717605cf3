"""The table, the verdicts and the chart. Every ratio is a speed: above 1, we are the faster."""
from html import escape
from statistics import geometric_mean

from .results import BASELINE, ORIGINAL, OURS, TILEIRAS, TRITON, Result
from .workloads import EDITS, WORKLOADS, Goal

HEADER = f"{'workload':40}{'us':>8}{'rate':>13}  {'against':8}{'ours':>6}{'triton':>7}{'tileiras':>9}  our tile"
AGAINST_TILEIRAS = Goal("all but the edits, against tileiras", 1.00, 1.15)


def speed(result: Result, contestant: str, against: str = BASELINE) -> float | None:
    if contestant in result.times and against in result.times:
        share = WORKLOADS[result.name].share if against in (BASELINE, ORIGINAL) else 1
        return share * result.times[against] / result.times[contestant]
    return None


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def unhinted_share(result: Result) -> float | None:
    times = result.tuning.get(OURS, {})
    unhinted = [time for name, time in times.items() if "+" not in name]
    return min(times.values()) / min(unhinted) if unhinted else None


def row(result: Result, all_configs: bool) -> str:
    workload, time = WORKLOADS[result.name], result.times.get(OURS)
    measured, tile = f"{'failed':>21}", result.winners.get(OURS, "")
    if time:
        rate = f"{workload.flops / time / 1e6:.0f} TFLOP/s" if workload.flops else (
            f"{workload.bytes_moved / time / 1e3:.0f} GB/s")
        measured = f"{time:8.1f}{rate:>13}"
    if "+" in tile:
        tile += f" (no hints: {figure(unhinted_share(result))})"
    lines = [f"{result.name:40}{measured}  {workload.baseline:8}{figure(speed(result, OURS)):>6}"
             f"{figure(speed(result, TRITON)):>7}{figure(speed(result, TILEIRAS)):>9}  {tile}"]
    if all_configs:
        lines += [f"    {contestant}: " + ", ".join(f"{name} {time:.1f}" for name, time in times.items())
                  for contestant, times in result.tuning.items()]
    for contestant, errors in result.errors.items():
        for why in dict.fromkeys(errors.values()):
            names = ", ".join(name for name in errors if errors[name] == why)
            lines.append(f"  ! {contestant} {names}: {' '.join(why.split())[:150]}")
    return "\n".join(lines)


def goal_speed(result: Result, results: dict[str, Result]) -> float | None:
    """An edit and its original are each timed beside the same baseline, which cancels the GPU's drift."""
    goal, original = WORKLOADS[result.name].goal, WORKLOADS[result.name].original
    ours = speed(result, OURS, goal.against if goal else BASELINE)
    if goal != EDITS or not original:
        return ours
    before = speed(results[original], OURS) if original in results else None
    return ours / before if ours and before else None


def verdict(goal: Goal, speeds: list[float | None], total: int, triton: list[float | None]) -> str:
    known, peer = [value for value in speeds if value], [value for value in triton if value]
    value = (geometric_mean if goal.mean else min)(known) if known else None
    outcome = "MISSED" if not value or value < goal.must else "aim" if goal.aim and value >= goal.aim else "must"
    if len(known) < total:
        outcome += f" ({len(known)} of {total} workloads)"
    return (f"{goal.title:40}{'mean' if goal.mean else 'worst':>6}{figure(value):>6}{goal.must:6.2f}"
            f"{figure(goal.aim):>6}{figure(geometric_mean(peer) if peer else None):>11}  {outcome}")


def summary(results: list[Result]) -> str:
    by_name = {result.name: result for result in results}
    lines = [f"{'goal':46}{'ours':>6}{'must':>6}{'aim':>6}{'to triton':>11}  reached"]
    for goal in filter(None, dict.fromkeys(WORKLOADS[name].goal for name in by_name)):
        members = [result for result in results if WORKLOADS[result.name].goal == goal]
        lines.append(verdict(goal, [goal_speed(result, by_name) for result in members],
                             sum(workload.goal == goal for workload in WORKLOADS.values()),
                             [speed(result, OURS, TRITON) for result in members]))
    originals = [result for result in results if WORKLOADS[result.name].goal != EDITS]
    if any(TILEIRAS in result.times for result in originals):
        lines.append(verdict(AGAINST_TILEIRAS, [speed(result, OURS, TILEIRAS) for result in originals],
                             sum(workload.goal != EDITS for workload in WORKLOADS.values()), []))
    return "\n".join(lines)


def chart(results: list[Result]) -> str:
    """An SVG with a bar for each contestant of each workload, cut off at 1.5 times the baseline."""
    colours = {OURS: "#1b6ca8", TILEIRAS: "#76b041", TRITON: "#e0a030"}
    left, unit, top, pitch = 370, 320, 44, 26
    height = top + pitch * len(results) + 8
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="890" height="{height}" font-family="sans-serif" '
             'font-size="12"><rect width="100%" height="100%" fill="white"/>',
             f'<text x="8" y="16">{escape(results[0].device)}: speed over the baseline\'s</text>']
    for place, (contestant, colour) in enumerate(colours.items()):
        title = "TileCodegen" if contestant == OURS else contestant
        parts.append(f'<text x="{left + 160 + 100 * place}" y="16" fill="{colour}">&#9632; {title}</text>')
    for line, result in enumerate(results):
        y = top + pitch * line
        parts.append(f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{result.name} / '
                     f'{WORKLOADS[result.name].baseline}</text>')
        for place, (contestant, colour) in enumerate(colours.items()):
            if value := speed(result, contestant):
                width, bar = round(unit * min(value, 1.5)), y + 7 * place
                parts.append(f'<rect x="{left}" y="{bar}" width="{width}" height="6" fill="{colour}"/>'
                             f'<text x="{left + width + 3}" y="{bar + 6}" font-size="8">{value:.2f}</text>')
    parts.append(f'<path d="M{left + unit} {top - 6}V{height}" stroke="#555" stroke-dasharray="3"/>'
                 f'<text x="{left + unit}" y="{top - 10}" text-anchor="middle">1.0</text></svg>')
    return "\n".join(parts) + "\n"
