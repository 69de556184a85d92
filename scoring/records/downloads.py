"""A response's files, as the API and the console hand them out."""

from django.http import FileResponse, HttpResponse

from prosody_core.analysis.textgrid import to_textgrid
from prosody_core.audio.formats import HEADER_BYTES, identify
from prosody_core.errors import UnscorableError
from scoring.models import Response

_EXTENSIONS = {"matroska": "webm", "mov": "mp4", "asf": "wma"}


def attachment_header(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def audio_attachment(response: Response) -> FileResponse:
    """Raises `FileNotFoundError` if the audio is gone."""
    file = response.open_audio()
    try:
        container = identify(file.read(HEADER_BYTES))[0]
    except UnscorableError:
        container = "mp3"  # the one format whose tag can hide it from the header
    file.seek(0)
    name = f"{response.pk}.{_EXTENSIONS.get(container, container)}"
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/octet-stream")


def textgrid_attachment(response: Response) -> HttpResponse | None:
    analysis = response.load_measurement().analysis
    if analysis is None:
        return None
    headers = attachment_header(f"{response.pk}.TextGrid")
    return HttpResponse(to_textgrid(analysis), "text/plain; charset=utf-8", headers=headers)
