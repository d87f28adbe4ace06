import signal
import subprocess
import sys
from pathlib import Path

import pytest

# Like a compiled call, this releases the interpreter and does not return for a signal.
STUCK = """
import hashlib
from simulator.commands.interrupt import exit_soon_after_ctrl_c
exit_soon_after_ctrl_c()
print("ready", flush=True)
hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send Ctrl-C there")
def test_ctrl_c_ends_a_program_that_is_inside_a_long_compiled_call():
    root = Path(__file__).parents[3]
    with subprocess.Popen([sys.executable, "-c", STUCK], cwd=root, stdout=subprocess.PIPE) as program:
        try:
            program.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                program.wait(0.2)
            program.send_signal(signal.SIGINT)
            assert program.wait(30) == 130
        finally:
            program.kill()
