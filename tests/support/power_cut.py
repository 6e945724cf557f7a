"""Replays a trace of file operations, and says what a disk might hold if the power failed after them.

It assumes no more than POSIX promises: a file's contents last once the file is synced, and a name once its
directory is. Any part of the rest may or may not have reached the disk, page by page and name by name.
"""

import os
from collections import namedtuple
from pathlib import PurePosixPath

PAGE = 4096
FAILED = -2  # in place of a descriptor

Operation = namedtuple("Operation", "kind name descriptor number data")


def read_trace(path):
    operations = []
    with open(path, "rb") as file:
        while (line := file.readline()).endswith(b"\n"):
            kind, name, descriptor, number, size = line.decode().split()
            operations.append(Operation(kind, name, int(descriptor), int(number), file.read(int(size))))
    return operations


class Node:
    """A file or a directory: what is durable, and the changes since."""

    def __init__(self, empty):
        self.durable = empty
        self.changes = []

    def after(self, survives):
        state = self.durable.copy()
        for change in self.changes:
            if survives():
                self.apply(state, change)
        return state

    def now(self):
        return self.after(lambda: True)

    def sync(self):
        self.durable, self.changes = self.now(), []


class File(Node):
    def __init__(self):
        super().__init__(bytearray())

    @staticmethod
    def apply(contents, change):
        offset, data = change
        contents.extend(bytes(max(0, offset - len(contents))))
        if data is None:
            del contents[offset:]
        else:
            contents[offset : offset + len(data)] = data

    def resize(self, length):
        self.changes.append((length, None))

    def write(self, offset, data):
        while data:
            count = PAGE - offset % PAGE
            self.changes.append((offset, data[:count]))
            offset, data = offset + count, data[count:]

    def save(self, path, survives):
        path.write_bytes(self.after(survives))


class Directory(Node):
    def __init__(self):
        super().__init__({})

    @staticmethod
    def apply(entries, change):
        for name, node in change.items():
            if node is None:
                entries.pop(name, None)
            else:
                entries[name] = node

    def save(self, path, survives):
        path.mkdir()
        for name, node in self.after(survives).items():
            node.save(path / name, survives)


class Disk:
    """Starts as an empty run directory."""

    def __init__(self):
        self.root = Directory()
        self.open_files = {}

    def find(self, path):
        node = self.root
        for part in path.parts:
            node = node.now().get(part)
        return node

    def replay(self, operation):
        kind, name, descriptor, number, data = operation
        path = PurePosixPath(name)
        if descriptor == FAILED:
            return
        if kind == "create" and self.find(path) is None:
            self.find(path.parent).changes.append({path.name: File()})
        if kind in ("open", "create"):
            self.open_files[descriptor] = self.find(path)
            if number & os.O_TRUNC:
                self.find(path).resize(0)
        elif kind == "write":
            self.open_files[descriptor].write(number, data)
        elif kind == "resize":
            self.open_files[descriptor].resize(number)
        elif kind == "sync":
            self.open_files[descriptor].sync()
        elif kind == "mkdir" and path.parts:
            self.find(path.parent).changes.append({path.name: Directory()})
        elif kind == "remove":
            self.find(path.parent).changes.append({path.name: None})
        elif kind == "rename":
            target = PurePosixPath(data.decode())
            assert target.parent == path.parent, "a move between directories is not modelled"
            self.find(path.parent).changes.append({path.name: None, target.name: self.find(path)})

    def save(self, directory, survives):
        """Makes `directory`. Each unsynced change is kept if survives() says so."""
        self.root.save(directory, survives)
