"""Launches kernels on the simulator."""

import ctypes

acl = ctypes.CDLL("libascendcl.so")


class Kernel(ctypes.Structure):
    """The start of npuprof_sim_kernel, and zeros for the rest."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("kind", ctypes.c_int),
        ("cycles", ctypes.c_uint32),
        ("rest", ctypes.c_uint64 * 8),
    )


class Operator(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_char_p),
        ("kernel", ctypes.POINTER(Kernel)),
        ("blocks", ctypes.c_uint32),
        ("rest", ctypes.c_uint64 * 2),
    )


def launcher(name, cycles):
    operator = Operator(name, b"Add", ctypes.pointer(Kernel(name, 1, cycles)), 1)

    def launch():
        assert acl.npuprof_sim_op_execute(ctypes.byref(operator), None) == 0

    return launch


assert acl.aclInit(None) == 0
assert acl.aclrtSetDevice(0) == 0
