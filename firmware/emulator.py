"""Runs the sieve on an emulated RV32IMC core, and counts the cycles that Ibex would take."""

import struct
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import unicorn
from unicorn import riscv_const

HEAD_BYTES = 576
STATE_BYTES = HEAD_BYTES + 40
STACK_BYTES = 256
MAX_BLOCK_BYTES = 1 << 20

# Unmapped memory lies between all of these, so that a stray access is an error.
_CODE = 0x10000
_STACK, _STATE, _WANTED, _BLOCK, _OUT, _RETURN = range(1 << 24, 7 << 24, 1 << 24)
_PAGE = 4096
_ARGUMENTS = [getattr(riscv_const, f"UC_RISCV_REG_A{idx}") for idx in range(4)]


class Branches(NamedTuple):
    """A request for the baskets of some branches of a TTree."""

    tree: str
    names: Sequence[str]

    def packed(self) -> bytes:
        return b"".join(f"{name}\0".encode() for name in (self.tree, *self.names, ""))


class Ranges(NamedTuple):
    """A request for some byte ranges, such as an RNTuple's pages."""

    offsets_and_lengths: Sequence[tuple[int, int]]

    def packed(self) -> bytes:
        return b"".join(struct.pack("<2Q", *pair) for pair in sorted(self.offsets_and_lengths))


def build(folder: Path) -> Path:
    """Compiles the sieve into `folder`, for RV32IMC and for this machine, and returns `folder`."""
    command = ["make", "--silent", "-C", str(Path(__file__).parent), f"BUILD={folder.resolve()}"]
    subprocess.run(command, check=True)
    return folder


class Core:
    """An emulated core that runs the sieve over one file.

    Each buffer borders on unmapped memory, so that an overrun is an error.
    """

    def __init__(self, built: Path, wanted: Branches | Ranges) -> None:
        lines = (line.split() for line in (built / "sieve.symbols").read_text().splitlines())
        self._functions = {name: int(address, 16) for address, _, name in lines}
        self.cpu: Any = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        read = unicorn.UC_PROT_READ
        write = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        self._map(_CODE, _PAGE, read | unicorn.UC_PROT_EXEC)
        self.cpu.mem_write(_CODE, (built / "sieve.bin").read_bytes())
        self._map(_RETURN, _PAGE, unicorn.UC_PROT_EXEC)
        self._map(_STACK, STACK_BYTES, write)
        self._state = self._map(_STATE, STATE_BYTES, write) - STATE_BYTES
        self._block_end = self._map(_BLOCK, MAX_BLOCK_BYTES, read)
        self._out_end = self._map(_OUT, MAX_BLOCK_BYTES + HEAD_BYTES, write)
        packed = wanted.packed()
        address = self._map(_WANTED, len(packed) + 1, read) - len(packed)
        self.cpu.mem_write(address, packed)
        if isinstance(wanted, Branches):
            self._call("sieve_want_branches", address)
        else:
            self._call("sieve_want_ranges", address, len(wanted.offsets_and_lengths))

    def _map(self, start: int, length: int, rights: int) -> int:
        length += -length % _PAGE
        self.cpu.mem_map(start, length, rights)
        return start + length

    def _call(self, function: str, *arguments: int) -> int:
        self.cpu.reg_write(riscv_const.UC_RISCV_REG_SP, _STACK + STACK_BYTES)
        self.cpu.reg_write(riscv_const.UC_RISCV_REG_RA, _RETURN)
        for register, argument in zip(_ARGUMENTS, (self._state, *arguments), strict=False):
            self.cpu.reg_write(register, argument)
        self.cpu.emu_start(self._functions[function], _RETURN)
        return int(self.cpu.reg_read(_ARGUMENTS[0]))

    def feed(self, blocks: Iterable[bytes]) -> bytes:
        """Feeds the file's next blocks to the sieve, and returns the bytes that it passes on."""
        passed = bytearray()
        for block in blocks:
            start = self._block_end - len(block)
            out = self._out_end - len(block) - HEAD_BYTES
            self.cpu.mem_write(start, block)
            if length := self._call("sieve_feed", start, len(block), out):
                passed += self.cpu.mem_read(out, length)
        return bytes(passed)


class Ibex:
    """Counts the instructions that a core runs, and the cycles that Ibex would take for them.

    The costs are from "Pipeline Details" in Ibex's manual, for two stages and memory without waits.
    """

    _ACCESS = 2
    _JUMP = 2
    _MULTIPLY = 3
    _MULTIPLY_HIGH = 4
    _DIVIDE = 38
    _MORE_IF_TAKEN = 2
    _MORE_IF_MISALIGNED = 1

    def __init__(self, core: Core) -> None:
        self.cycles = self.instructions = 0
        # For each basic block: its instructions, its cycles, and whether a branch ends it.
        self._blocks: dict[tuple[int, int], tuple[int, int, bool]] = {}
        self._if_not_taken: int | None = None
        core.cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._enter, begin=_CODE, end=_CODE + _PAGE)
        core.cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, self._access)
        # Code that was translated before the hooks were added lacks them.
        core.cpu.ctl_flush_tb()

    def _enter(self, cpu: Any, address: int, size: int, _: object) -> None:
        if (address, size) not in self._blocks:
            costs = list(map(self._cost, _instructions(cpu.mem_read(address, size))))
            cycles = sum(cost or 1 for cost in costs)
            self._blocks[address, size] = len(costs), cycles, not costs[-1]
        count, cycles, may_branch = self._blocks[address, size]
        self.instructions += count
        self.cycles += cycles + self._MORE_IF_TAKEN * (self._if_not_taken not in (None, address))
        self._if_not_taken = address + size if may_branch else None

    def _access(self, _: Any, __: int, address: int, size: int, *___: object) -> None:
        self.cycles += self._MORE_IF_MISALIGNED * (address % 4 + size > 4)

    def _cost(self, code: int) -> int | None:
        """Returns an instruction's cycles. None for a conditional branch."""
        if (quadrant := code & 3) != 3:
            match quadrant, code >> 13:
                case (0 | 2, 2 | 6):
                    return self._ACCESS
                case (1, 6 | 7):
                    return None
                case (1, 1 | 5):
                    return self._JUMP
                case (2, 4) if code & 0x7C == 0:
                    return self._JUMP
            return 1
        match code & 0x7F, code >> 25, code >> 12 & 7:
            case (0x03 | 0x23, _, _):
                return self._ACCESS
            case (0x63, _, _):
                return None
            case (0x67 | 0x6F, _, _):
                return self._JUMP
            case (0x33, 1, kind):
                return (
                    self._DIVIDE if kind >= 4 else self._MULTIPLY_HIGH if kind else self._MULTIPLY
                )
        return 1


def _instructions(code: bytes) -> Iterable[int]:
    while code:
        length = 4 if code[0] & 3 == 3 else 2
        yield int.from_bytes(code[:length], "little")
        code = code[length:]
