"""The machines and storage for a million responses a day, worked out from a run's own figures."""

from math import ceil

from benchmarks.speed.bench import markdown

DAILY = 1_000_000
PEAK_FACTOR = 3
MACHINE_CORES = 16
WEB_LOAD = 0.5
LOG_DAYS = 30

_KEPT = {
    "record": "Response, test-taker and sitting",
    "score": "Each score, with its explanations",
    "storedfeatures": "Features",
    "storedanalysis": "Analysis",
    "webhookdelivery": f"Each webhook message, kept for {LOG_DAYS} days",
}
NEEDED = {"core_seconds", "audio_bytes", "uploads_per_second", "worker_mb", "rescored_per_second", *_KEPT}


def storage(facts: dict[str, float]) -> str:
    rows = [(label, f"{facts[name] / 1000:.1f}") for name, label in _KEPT.items()]
    return markdown(("In PostgreSQL, with indexes", "KB for a 45 s response"), rows)


def sizing(facts: dict[str, float]) -> str:
    mean_rate, core_seconds = DAILY / 86_400, facts["core_seconds"]
    peak_rate = PEAK_FACTOR * mean_rate
    mean_cores, peak_cores = ceil(mean_rate * core_seconds), ceil(peak_rate * core_seconds)
    web_rate = WEB_LOAD * facts["uploads_per_second"]
    lasting = sum(facts[name] for name in _KEPT if name != "webhookdelivery")

    def daily(size: float) -> str:
        return f"{size * DAILY / 1e9:.0f} GB a day, {size * DAILY * 365 / 1e12:.1f} TB a year"

    rows = [
        (
            "Arrivals",
            f"{DAILY:,} / 86,400 s, and {PEAK_FACTOR} times that at the peak",
            f"{mean_rate:.1f} and {peak_rate:.0f} a second",
        ),
        ("Worker cores, if the peak may queue", f"{mean_rate:.1f} x {core_seconds:.2f} core-seconds", mean_cores),
        (
            "Worker cores, to keep up with the peak",
            f"{peak_rate:.0f} x {core_seconds:.2f} core-seconds",
            f"{peak_cores}: {ceil(peak_cores / MACHINE_CORES)} machines of {MACHINE_CORES} cores",
        ),
        (
            "Memory in each of those",
            f"{MACHINE_CORES} x {facts['worker_mb']:.0f} MB",
            f"{ceil(MACHINE_CORES * facts['worker_mb'] / 1024)} GB",
        ),
        (
            f"Web machines like this one, at {WEB_LOAD:.0%} load",
            f"{peak_rate:.0f} / {web_rate:.0f} uploads a second, and a spare",
            ceil(peak_rate / web_rate) + 1,
        ),
        ("Audio, as this corpus's Opus", f"{facts['audio_bytes'] / 1000:.0f} KB each", daily(facts["audio_bytes"])),
        ("Database", f"{lasting / 1000:.1f} KB each", daily(lasting)),
        (
            "Webhook log, for one endpoint",
            f"{facts['webhookdelivery'] / 1000:.1f} KB each x {LOG_DAYS} days",
            f"{facts['webhookdelivery'] * DAILY * LOG_DAYS / 1e9:.0f} GB",
        ),
        (
            "Rescoring a day's responses",
            f"{DAILY:,} / {facts['rescored_per_second']:,.0f} a second",
            f"{DAILY / facts['rescored_per_second'] / 60:.0f} minutes",
        ),
    ]
    return markdown(("Need", "Working", "Result"), rows)
