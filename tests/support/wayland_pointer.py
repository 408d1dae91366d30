"""A mouse for a headless compositor, through the protocol wlr-virtual-pointer-unstable-v1."""

import socket
import struct
import time

from tests.support.sandbox import DEADLINE

_MANAGER_INTERFACE = b"zwlr_virtual_pointer_manager_v1\0"
_BUTTONS = {"left": 0x110, "right": 0x111, "middle": 0x112}  # linux/input-event-codes.h

# Each request is the id of an object, which a client hands out in order, and an opcode.
_DISPLAY, _REGISTRY, _MANAGER, _POINTER = 1, 2, 3, 4
_GET_REGISTRY = (_DISPLAY, 1)
_BIND = (_REGISTRY, 0)
_CREATE_POINTER = (_MANAGER, 0)
_MOVE = (_POINTER, 1)
_BUTTON = (_POINTER, 2)
_FRAME = (_POINTER, 4)


class WaylandPointer:
    """Plugged in until `close()`. `size` is the screen's, in pixels."""

    def __init__(self, display_socket, size):
        self._size = size
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(DEADLINE)
        self._socket.connect(str(display_socket))
        self._request(_GET_REGISTRY, _REGISTRY)
        interface_words = struct.unpack("8I", _MANAGER_INTERFACE)
        self._request(_BIND, self._find_manager(), len(_MANAGER_INTERFACE), *interface_words, 1, _MANAGER)
        self._request(_CREATE_POINTER, 0, _POINTER)

    def move(self, x, y):
        self._input(_MOVE, x, y, *self._size)

    def click(self, button):
        for pressed in (1, 0):
            self._input(_BUTTON, _BUTTONS[button], pressed)

    def close(self):
        self._socket.close()

    def _find_manager(self):
        """The registry announces each global as a number, then the length and name of its interface."""
        announced = b""
        while _MANAGER_INTERFACE not in announced:
            received = self._socket.recv(4096)
            assert received, "the compositor hung up"
            announced += received
        return struct.unpack_from("I", announced, announced.index(_MANAGER_INTERFACE) - 8)[0]

    def _input(self, request, *words):
        self._request(request, int(time.monotonic() * 1000) % 2**32, *words)
        self._request(_FRAME)

    def _request(self, request, *words):
        target, opcode = request
        length = 4 * (2 + len(words))
        self._socket.sendall(struct.pack(f"{2 + len(words)}I", target, length << 16 | opcode, *words))
