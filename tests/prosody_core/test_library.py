import os
import subprocess
import sys

from prosody_core.speech.weights import converted_folder


def test_three_lines_score_a_file_without_heavy_imports(sample_path):
    program = (
        "import prosody_core, sys\n"
        "result = prosody_core.score_file(sys.argv[1])\n"
        "print(result.scores['delivery'], *{'django', 'torch', 'sklearn', 'scipy'} & sys.modules.keys())"
    )
    printed = subprocess.run([sys.executable, "-c", program, sample_path], capture_output=True, text=True, check=True)
    assert 8 < float(printed.stdout) <= 10


def test_the_speech_runtime_keeps_no_telemetry(tmp_path):
    (tmp_path / "prosodist").symlink_to(converted_folder().parent)
    environment = {name: value for name, value in os.environ.items() if name not in ("ORT_DISABLE_TELEMETRY", "CI")}
    program = "from prosody_core.pipeline import warm_up; warm_up()"
    subprocess.run([sys.executable, "-c", program], env=environment | {"XDG_CACHE_HOME": str(tmp_path)}, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["prosodist"]
