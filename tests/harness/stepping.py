"""Takes a thread of a running program from instruction to instruction."""
import ctypes
import os
import signal
import time
from pathlib import Path

from harness.paths import IS_ARM

CONT, SINGLESTEP, DETACH, SYSCALL = 7, 9, 17, 24
GETREGSET, SETREGSET, SEIZE, INTERRUPT = 0x4204, 0x4205, 0x4206, 0x4207
GENERAL_REGISTERS, BREAKPOINT_REGISTERS, BREAKS_IN_USER_MODE = 1, 0x402, 0x1e5
SYSCALL_NUMBER, PC, SIGRETURN, INSTRUCTION_UNIT = (8, 32, 139, 4) if IS_ARM else (15, 16, 15, 1)
FLAGS, TRAP_FLAG = 18, 0x100
MARK_SYSCALL_STOPS = 1
WAIT_FOR_THREADS = 0x40000000
PEEK_AT_THREADS = WAIT_FOR_THREADS | os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT
libc = ctypes.CDLL(None, use_errno=True)


class Thread:
    def __init__(self, pid: int, tid: int) -> None:
        self.tid = tid
        self.memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
        self.request(SEIZE, MARK_SYSCALL_STOPS)
        self.interrupt()

    def request(self, what: int, data: int = 0, address: int = 0) -> None:
        result = libc.ptrace(*map(ctypes.c_long, (what, self.tid, address, data)))
        assert result == 0, f"the program died: {os.strerror(ctypes.get_errno())}"

    def wait(self) -> int:
        """The signal that it stopped for, or 0 if the stop was our own."""
        status = os.waitpid(self.tid, WAIT_FOR_THREADS)[1]
        assert os.WIFSTOPPED(status), f"the program died with status {status}"
        return 0 if os.WSTOPSIG(status) & 0x7f == signal.SIGTRAP else os.WSTOPSIG(status)

    def interrupt(self) -> None:
        self.request(INTERRUPT)
        while number := self.wait():
            self.request(INTERRUPT)  # any stop uses up the request
            self.request(CONT, number)

    def resume(self, how: int, number: int = 0) -> list[int]:
        """While stepping, the program's own signals are dropped: profiling ticks, mostly."""
        self.request(how, number)
        while number := self.wait():
            self.request(how, 0 if how == SINGLESTEP else number)
        return self.registers()

    def registers(self) -> list[int]:
        registers = (ctypes.c_uint64 * 34)()
        vector = (ctypes.c_uint64 * 2)(ctypes.addressof(registers), ctypes.sizeof(registers))
        self.request(GETREGSET, ctypes.addressof(vector), GENERAL_REGISTERS)
        # Stepping over pushf and popf leaves the flag behind.
        if not IS_ARM and registers[FLAGS] & TRAP_FLAG:
            registers[FLAGS] &= ~TRAP_FLAG
            self.request(SETREGSET, ctypes.addressof(vector), GENERAL_REGISTERS)
        return list(registers)

    def step(self) -> int:
        return self.resume(SINGLESTEP)[PC]

    def set_breakpoint(self, address: int) -> None:
        """In one of aarch64's debug registers, which leaves the code alone. 0 clears it."""
        state = (ctypes.c_uint64 * 3)(0, address, BREAKS_IN_USER_MODE if address else 0)
        vector = (ctypes.c_uint64 * 2)(ctypes.addressof(state), ctypes.sizeof(state))
        self.request(SETREGSET, ctypes.addressof(vector), BREAKPOINT_REGISTERS)

    def run_to(self, address: int, counter: int) -> bool:
        """False if the program's counter grows by 3 before the thread comes there."""
        def count() -> int:
            return int.from_bytes(os.pread(self.memory, 8, counter), "little")

        self.set_breakpoint(address)
        number, last = 0, count() + 3
        while True:
            self.request(CONT, number)
            while not (has_stopped := os.waitid(os.P_PID, self.tid, PEEK_AT_THREADS)):
                if count() >= last:
                    break
                time.sleep(0.0002)
            if not has_stopped:
                self.interrupt()
            if not has_stopped or not (number := self.wait()):
                break
        self.set_breakpoint(0)
        # No signal can be delivered at a stop of our own.
        return bool(has_stopped) and self.registers()[PC] == address

    def deliver(self, number: int) -> int:
        """Runs the handler to its end, and returns where the thread then is."""
        registers = self.resume(SYSCALL, number)
        while registers[SYSCALL_NUMBER] != SIGRETURN:
            registers = self.resume(SYSCALL)
        return self.resume(SYSCALL)[PC]

    def has_pending_trap(self) -> bool:
        status = Path(f"/proc/{self.tid}/status").read_text()
        return bool(int(status.split("SigPnd:")[1].split()[0], 16) >> signal.SIGTRAP - 1 & 1)

    def release(self) -> None:
        # An interrupt may have overtaken a breakpoint's signal, which would kill the program.
        while self.has_pending_trap():
            self.resume(CONT)
        self.request(DETACH)
        os.close(self.memory)
