from celery import shared_task

from scoring.modelling import runs
from scoring.models import Platform


@shared_task
def nightly_rescore() -> None:
    for platform in Platform.objects.all():
        runs.start_rescore(platform)


@shared_task
def resume_runs() -> None:
    runs.work_through_runs()
