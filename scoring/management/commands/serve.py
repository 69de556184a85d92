import secrets
import shlex
import socket
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connections, transaction

from scoring.jobs.analyser import check_analysis
from scoring.jobs.child import SAMPLE
from scoring.management.arguments import add_address, host_and_port, positive
from scoring.management.preflight import preflight
from scoring.models import ApiKey, Platform
from scoring.runtime.supervisor import Supervisor


class Command(BaseCommand):
    help = "Migrate, then run the web server, a worker and the scheduler together."

    def add_arguments(self, parser: CommandParser) -> None:
        add_address(parser)
        parser.add_argument(
            "--concurrency",
            type=positive,
            default=settings.WORKERS,
            help="recordings analysed at once (default: %(default)s)",
        )

    def handle(self, *, host: str, port: int, concurrency: int, **_: Any) -> None:
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            raise CommandError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
        address = host_and_port({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)
        try:
            preflight(upgrade=True)
            check_analysis()
        except KeyboardInterrupt:
            return
        # Made before the web server answers, so that whoever sees it up can already use them.
        self.stdout.write(_welcome(f"http://{address}"))
        self.stdout.flush()
        connections.close_all()
        Supervisor(
            ["web", f"--host={host}", f"--port={port}"],
            ["worker", f"--concurrency={concurrency}", "--analysis-checked", "--skip-checks"],
            ["scheduler", "--skip-checks"],
        ).run()


@transaction.atomic
def _welcome(url: str) -> str:
    lines = [f"Console    {url}/admin/", f"API docs   {url}/api/docs/", f"Data       {settings.DATA_DIR}"]
    if not User.objects.exists():
        password = secrets.token_urlsafe(12)
        User.objects.create_superuser("admin", password=password)
        lines += ["Login      admin", f"Password   {password}"]
    if Platform.objects.exists():
        key, advice = "$KEY", "The console issues new keys, under Keys and webhooks."
    else:
        platform = Platform.objects.create(name="default")
        key, advice = ApiKey.issue(platform), "Keep these: they are shown only once."
        lines += [f"Platform   {platform.name}", f"API key    {key}"]
    sample = shlex.quote(f"audio=@{SAMPLE}")
    headers = f'-H "Authorization: Bearer {key}" -H "Prefer: wait=60"'
    curl = f"curl {url}/api/v1/responses/ {headers} -F test_taker=demo -F {sample}"
    table = "\n".join(f"  {line}" for line in lines)
    return (
        f"\nProsodist is starting. Ctrl-C stops it.\n\n{table}\n\n{advice} To score the bundled sample:\n\n  {curl}\n\n"
    )
