import subprocess
import sys


def test_three_lines_score_a_file_without_heavy_imports(sample_path):
    program = (
        "import prosody_core, sys\n"
        "result = prosody_core.score_file(sys.argv[1])\n"
        "print(result.scores['delivery'], *{'django', 'torch', 'sklearn', 'scipy'} & sys.modules.keys())"
    )
    printed = subprocess.run([sys.executable, "-c", program, sample_path], capture_output=True, text=True, check=True)
    assert 8 < float(printed.stdout) <= 10
