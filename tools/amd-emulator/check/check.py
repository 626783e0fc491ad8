"""Checks the emulator itself:  run [--arch NAME] [--rocm DIR] -- python3 check/check.py

Each case runs in a process of its own, since a fault ends the process.
"""

import ctypes
import glob
import math
import os
import pathlib
import random
import subprocess
import sys
import tempfile
from array import array
from ctypes import byref, c_char_p, c_size_t, c_void_p

HERE = pathlib.Path(__file__).parent


def compile_kernels(*definitions):
    folder = os.environ.get("ITSTRACK_HIPRTC")
    rtc = ctypes.CDLL(glob.glob(f"{folder}/libhiprtc.so.?")[0] if folder else "libamdhip64.so.5")
    target = "--offload-arch" if folder else "--gpu-architecture"
    options = [f"{target}={os.environ.get('AMD_EMULATOR_ARCH', 'gfx906')}", "-O3", "-fno-strict-aliasing", *definitions]
    program, size = c_void_p(), c_size_t()
    source = (HERE / "integers.h").read_bytes() + (HERE / "kernels.hip").read_bytes()
    assert rtc.hiprtcCreateProgram(byref(program), source, b"kernels.hip", 0, None, None) == 0
    assert rtc.hiprtcCompileProgram(program, len(options), (c_char_p * len(options))(*map(str.encode, options))) == 0
    rtc.hiprtcGetCodeSize(program, byref(size))
    code = ctypes.create_string_buffer(size.value)
    rtc.hiprtcGetCode(program, code)
    return code.raw


def launch(kernel, groups, kind, items):
    """Runs a kernel of the code object on standard input, and returns what became of its array."""
    hip, data = ctypes.CDLL(os.environ["ITSTRACK_HIP"]), array(kind, items)
    module, function, device = c_void_p(), c_void_p(), c_void_p()
    host, size = c_void_p(data.buffer_info()[0]), c_size_t(len(data) * data.itemsize)
    arguments = (c_void_p * 1)(ctypes.addressof(device))
    assert hip.hipModuleLoadData(byref(module), sys.stdin.buffer.read()) == 0
    assert hip.hipModuleGetFunction(byref(function), module, kernel.encode()) == 0
    assert hip.hipMalloc(byref(device), size) == 0
    assert hip.hipMemcpyHtoDAsync(device, host, size, None) == 0
    assert hip.hipModuleLaunchKernel(function, groups, 1, 1, 256, 1, 1, 0, None, arguments, None) == 0
    assert hip.hipMemcpyDtoHAsync(host, device, size, None) == 0
    return data


def pairs(items):
    return zip(items[::2], items[1::2], strict=True)


def quotients():
    """Every exponent, with denormals, overflow and underflow. A double's quotient rounds to the right float."""
    edges = [1.0, 1 - 2**-24, 2**-149, 2**-126, 2**127 * (2 - 2**-23), math.inf]
    items = array("f", [x for a in edges for b in edges for x in (a, b)] + [0.0, 3.0])
    items.frombytes(random.Random(1).randbytes(4 * (2**17 - len(items))))
    expected = array("f", [a / b for a, b in pairs(items)])
    for a, b in zip(launch("divide", 256, "f", items)[::2], expected, strict=True):
        assert a.hex() == b.hex(), f"{a.hex()} is not {b.hex()}"


def integer_quotients():
    source = random.Random(1)
    items = [source.getrandbits(source.randint(1, 64)) or 1 for _ in range(2**13)]
    expected = [x for a, b in pairs(items) for x in (a // b, a % 2**32 % (b % 2**32 | 1))]
    assert list(launch("divide_integers", 16, "Q", items)) == expected


def integers():
    """The host runs the same source. Numbers are of every length, and often equal."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["c++", "-xc++", "-DON_HOST", "-fwrapv", "-shared", "-fPIC", "-o", f"{folder}/host.so"]
        subprocess.run([*command, HERE / "integers.h"], check=True)
        host = ctypes.CDLL(f"{folder}/host.so")
    source, words = random.Random(1), ctypes.c_uint.in_dll(host, "WORDS").value
    lengths = [source.choice([2, 8, 16, 32, source.randint(1, 32)]) for _ in range(1024 * words)]
    items = array("I", [source.getrandbits(length) ^ source.choice([0, 0, 2**32 - 1]) for length in lengths])
    found = launch("mix_integers", 4, "I", items)
    for item in range(1024):
        host.mix_on_host(c_void_p(items.buffer_info()[0] + 4 * words * item))
    wrong = {place % words for place, (a, b) in enumerate(zip(found, items, strict=True)) if a != b}
    assert not wrong, f"words {sorted(wrong)} are wrong"


def scratch():
    assert list(launch("use_scratch", 1, "I", range(256))) == [i * i for i in range(256)]


def barrier():
    assert list(launch("mirror", 1, "I", range(256))) == list(reversed(range(256)))


def missing_barrier():
    assert list(launch("mirror_without_barrier", 1, "I", range(256))) != list(reversed(range(256)))


def shuffled_atomics():
    tickets = list(launch("take_tickets", 8, "I", [0] * 2049)[1:])
    assert tickets != sorted(tickets) == list(range(2048))


# A case, its settings, its exit status, and what it must print.
CASES = {
    **{f"quotients, {how}": (quotients, {"APPROXIMATE": how}, 0, "") for how in ("nearest", "down", "up", "random")},
    "quotients, harsh": (quotients, {"APPROXIMATE": "harsh"}, 1, "0x1.0000000000000p+0 is not 0x1.0000020000000p+0"),
    "integer quotients": (integer_quotients, {"APPROXIMATE": "random"}, 0, ""),
    "integers of every width, and atomics": (integers, {"SEED": "1"}, 0, ""),
    "scratch": (scratch, {}, 0, ""),
    "a barrier": (barrier, {"SEED": "1"}, 0, ""),
    "a missing barrier": (missing_barrier, {}, 0, ""),
    "shuffled atomics": (shuffled_atomics, {"SEED": "1"}, 0, ""),
    "an overrun": (lambda: launch("overrun", 1, "I", range(256)), {}, 70, "byte 1024 of a buffer of 1024"),
    "an overrun of LDS": (lambda: launch("overrun_lds", 1, "I", range(1, 257)), {}, 70, "of LDS"),
    "an overrun of scratch": (lambda: launch("use_scratch", 1, "I", [400] * 256), {}, 70, "of scratch"),
    "an idle lane": (lambda: launch("read_idle_lane", 1, "I", range(256)), {}, 0, "read an idle lane"),
    "an unknown instruction": (barrier, {}, 70, "v_add_f64"),
}


def main():
    usual, with_doubles = compile_kernels(), compile_kernels("-DWITH_DOUBLES")
    # Through `run`, since a compiler may need a loader of its own.
    rocm = ["--rocm", os.environ["ITSTRACK_HIPRTC"]] if "ITSTRACK_HIPRTC" in os.environ else []
    command = [HERE.parent / "run", *rocm, "--", sys.executable, __file__]
    failures = 0
    for name, (_, settings, status, message) in CASES.items():
        environment = os.environ | {"AMD_EMULATOR_SEED": "0", "AMD_EMULATOR_APPROXIMATE": "nearest"}
        environment |= {f"AMD_EMULATOR_{key}": value for key, value in settings.items()}
        code = with_doubles if name == "an unknown instruction" else usual
        done = subprocess.run([*command, name], check=False, input=code, env=environment, capture_output=True)
        passed = done.returncode == status and message in done.stderr.decode()
        print("ok    " if passed else "FAILED", name)
        if not passed:
            failures += 1
            print(done.stderr.decode())
    return failures > 0


if __name__ == "__main__":
    if len(sys.argv) > 1:
        CASES[sys.argv[1]][0]()
    else:
        sys.exit(main())
