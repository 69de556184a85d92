from datetime import date
from typing import Any

from django.core.management import CommandError, CommandParser

from scoring.management import help_texts
from scoring.management.arguments import find_platform
from scoring.management.base import ModellingCommand, progress_bar
from scoring.modelling import leases, runs
from scoring.modelling.models import Run
from scoring.modelling.outdated import Selection
from scoring.modelling.rescoring import describe
from scoring.models import Platform
from scoring.runtime.database import ensure_ready


class Command(ModellingCommand):
    help = "Bring stored scores up to date with each platform's active model and with the present analysis."
    epilog = help_texts.RESCORE

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--platform", help="only this platform (default: each in turn)")
        parser.add_argument("--item", help="only responses to this item")
        parser.add_argument("--test-taker", metavar="ID", help="only this test-taker's responses")
        for name, side in (("--since", "later"), ("--until", "earlier")):
            text = f"only responses uploaded on this day (UTC) or {side}"
            parser.add_argument(name, type=date.fromisoformat, metavar="YYYY-MM-DD", help=text)
        retry = "also try failed responses again, and those that an earlier run could not bring up to date"
        parser.add_argument("--retry-failed", action="store_true", help=retry)
        parser.add_argument("--dry-run", action="store_true", help="report what would change, and change nothing")

    def handle(self, *, dry_run: bool, **options: Any) -> None:
        ensure_ready()
        wanted = _selections(options)
        finished = []
        if not dry_run and (interrupted := runs.take_over_rescore(self._explain_wait)):
            self.stdout.write(f"Resuming an interrupted run at {interrupted.done:,} of {interrupted.total:,}.")
            finished.append(self._carry_out(interrupted))
        for platform, selection in wanted.items():
            if not any((run.platform, run.options) == (platform, selection.to_options()) for run in finished):
                finished.append(self._carry_out(runs.claim_new_rescore(platform, selection, dry_run=dry_run)))
        if not finished:
            self.stdout.write("There are no platforms yet.")
        if any(run.status != Run.Status.DONE or run.report.get("faults") for run in finished):
            raise CommandError("Not everything was rescored.")

    def _explain_wait(self) -> None:
        self.stderr.write("Another run holds the lock; waiting to see if it is still alive.", style_func=str)

    def _carry_out(self, run: Run) -> Run:
        try:
            with progress_bar(str(run.platform)) as show:
                runs.carry_out(run, lambda run: show(run.done, run.total))
        except KeyboardInterrupt:
            # Unlike a kill, this is meant: the scheduler must not resume it.
            run.refresh_from_db(fields=["report"])
            leases.finish(run, error="It was stopped by hand.")
            raise CommandError("Stopped. What was rescored so far stands.") from None
        lines = describe(run) if run.finished_at else ["Another process has taken this run over."]
        self.stdout.write("\n  ".join([f"{run.platform}:", *lines]))
        return run


def _selections(options: dict[str, Any]) -> dict[Platform, Selection]:
    platforms = [find_platform(options["platform"])] if options["platform"] else Platform.objects.all()
    limits = {name: options[name] for name in ("item", "since", "until", "retry_failed")}
    if options["test_taker"] is None:
        return dict.fromkeys(platforms, Selection(**limits))
    selections = {
        platform: Selection(test_taker=test_taker.pk, **limits)
        for platform in platforms
        for test_taker in platform.test_takers.filter(external_id=options["test_taker"])
    }
    if not selections:
        raise CommandError("There is no test-taker with that id.")
    return selections
