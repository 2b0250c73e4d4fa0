# SPDX-License-Identifier: GPL-2.0-only
"""The ioctls of LTTng's maps. The numbers and layouts are frozen here."""

import struct
from collections.abc import Sequence

from harness.client import abi
from harness.client.abi import Tracer

MAP, NR_KEYS, KEY, RULE = 0x4028F685, 0x8008F6C3, 0xC030F6C4, 0x4240F6C5
READ, SUM, CLEAR = 0xC020F6C6, 0xC01CF6C7, 0x4010F6C8
COALESCE = 1
EVENT_NAME, PROVIDER_NAME = (abi.sized(struct.pack("<I", kind)) for kind in (1, 2))


def dimension(slots: int, key_type: int = 0, flags: int = 0) -> bytes:
    return struct.pack("<IIQ16x", key_type, flags, slots)


def map_request(address: int, flags: int = 0, width: int = 1) -> bytes:
    """`address` is that of a dimension."""
    return abi.sized(struct.pack("<IIIqIIQ", flags, 0, width, 0, 1, 32, address))


def text(value: bytes) -> bytes:
    """A token of a key."""
    return abi.sized(struct.pack("<II", 0, len(value) + 1)) + value + b"\0"


def rule_request(event: bytes, tokens: Sequence[bytes] = (EVENT_NAME,), token: int = 0) -> bytes:
    event = event[:260] + struct.pack("<Q", token) + event[268:]
    return (abi.sized(bytes(4) + event + struct.pack("<I", 1))
            + abi.sized(struct.pack("<II", 0, len(tokens))) + b"".join(tokens))


def key_request(number: int, address: int, room: int) -> bytes:
    """The slot goes to `address`, and the key after it."""
    return abi.sized(struct.pack("<Q12xQIQI", number, address + 8, room, address, 1))


def slot_request(command: int, address: int, cpu: int = 0) -> bytes:
    """`address` is that of the slot's index."""
    rest = {READ: struct.pack("<i12x", cpu), SUM: bytes(12), CLEAR: b""}[command]
    return abi.sized(struct.pack("<IQ", 1, address) + rest)


class Map:
    """A map of the session `owner`, or the error counter of that notifier group."""

    def __init__(self, tracer: Tracer, owner: int, slots: int = 64, flags: int = 0,
                 width: int = 1) -> None:
        self.tracer = tracer
        self.fd = tracer.ioctl(owner, MAP,
                               map_request(tracer.remote.store(dimension(slots)), flags, width))

    def rule(self, event: bytes, *tokens: bytes, token: int = 0, only_if: bytes = b"") -> int:
        """An enabled rule, whose key is the event's name unless there are tokens."""
        rule = self.tracer.ioctl(self.fd, RULE, rule_request(event, tokens or [EVENT_NAME], token))
        if only_if:
            self.tracer.ioctl(rule, abi.FILTER, only_if)
        self.tracer.ioctl(rule, abi.ENABLE)
        return rule

    def keys(self) -> list[tuple[str, int, int]]:
        """Each key with its slot and its token."""
        remote, found = self.tracer.remote, []
        for number in range(int.from_bytes(self.tracer.fetch(self.fd, NR_KEYS, bytes(8)),
                                           "little")):
            address = remote.room(264)
            dimension, token, size, count = struct.unpack(
                "<12xIQ8xI8xI", self.tracer.fetch(self.fd, KEY, key_request(number, address, 256)))
            slot, key = struct.unpack(f"<Q{size}s", remote.load(address, 8 + size))
            assert (dimension, count, key[-1]) == (0, 1, 0)
            found.append((key[:-1].decode(), slot, token))
        return found

    def _send(self, command: int, slot: int, cpu: int = 0) -> bytes:
        address = self.tracer.remote.store(struct.pack("<Q", slot))
        return self.tracer.fetch(self.fd, command, slot_request(command, address, cpu))

    def value(self, slot: int, cpu: int | None = None) -> int:
        """One CPU's count or the sum, which must not have wrapped."""
        answer = self._send(SUM, slot) if cpu is None else self._send(READ, slot, cpu)
        assert answer[-4:] == bytes(4)
        return int.from_bytes(answer[-12:-4], "little", signed=True)

    def clear(self, slot: int) -> None:
        self._send(CLEAR, slot)

    def counts(self) -> dict[str, int]:
        return {key: self.value(slot) for key, slot, _ in self.keys()}
