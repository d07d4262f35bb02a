"""Turn an uncompressed RNTuple into one that a later writer might produce, checksums and all."""

import struct
from pathlib import Path

import xxhash

from support import layout

WORD = 8
FEATURE_FLAGS = WORD

# From the start of the anchor, whose checksum covers everything from the epoch on.
EPOCH, MAJOR_VERSION, MINOR_VERSION, FOOTER_LINK = 6, 8, 10, 38
FILE_END = 12
FIELDS, COLUMNS = 0, 1
# From the start of a field's record.
FIELD_FLAGS = 14


def _checksum(data):
    return xxhash.xxh3_64_intdigest(bytes(data))


def _frame_size(data, at):
    return abs(struct.unpack_from("<q", data, at)[0])


def _grow_frame(data, at, extra):
    """A list frame's size is negative."""
    (size,) = struct.unpack_from("<q", data, at)
    struct.pack_into("<q", data, at, size + extra if size > 0 else size - extra)


class Editor:
    """The footer may change its length, since it moves to the end of the file. Nothing else may."""

    def __init__(self, path):
        self._data = bytearray(Path(path).read_bytes())
        self._places = {name: layout.envelope(path, name) for name in ("Header", "PageList")}
        self._places["anchor"] = layout.record(path)
        self.anchor, self.header = self._view("anchor"), self._view("Header")
        footer = layout.envelope(path, "Footer")
        self.footer = self._data[footer.start : footer.stop - WORD]

    def set_version(self, part, number):
        struct.pack_into(">H", self.anchor, part, number)

    def set_field_version(self, field_index, version):
        struct.pack_into("<I", self.header, self._schema_record(FIELDS, field_index), version)

    def add_field_flag(self, field_index, flag):
        self.header[self._schema_record(FIELDS, field_index) + FIELD_FLAGS] |= flag

    def field_flags(self, field_index):
        return self.header[self._schema_record(FIELDS, field_index) + FIELD_FLAGS]

    def set_column_type(self, column_index, code):
        struct.pack_into("<H", self.header, self._schema_record(COLUMNS, column_index), code)

    def use_large_locator(self):
        """For the list of pages, whose locator ends the only cluster group's record."""
        stored_len, offset = struct.unpack("<iQ", self._replace_end_of_group(12, b""))
        head = -(1 << 24 | struct.calcsize("<iQQ"))
        self.extend_group(struct.pack("<iQQ", head, stored_len, offset))

    def extend_group(self, extra):
        self._replace_end_of_group(0, extra)

    def save(self, path):
        header_checksum = self._seal(self.header)
        pages = self._view("PageList")
        struct.pack_into("<Q", pages, WORD, header_checksum)
        self._seal(pages)

        footer = self.footer + bytes(WORD)
        struct.pack_into("<Q", footer, 0, len(footer) << 16 | footer[0])
        struct.pack_into("<Q", footer, self._after_footer_flags(), header_checksum)
        self._seal(footer)

        end = len(self._data)
        struct.pack_into(">QQQ", self.anchor, FOOTER_LINK, end, len(footer), len(footer))
        self.anchor[-WORD:] = struct.pack(">Q", _checksum(self.anchor[EPOCH:-WORD]))
        struct.pack_into(">I", self._data, FILE_END, end + len(footer))
        path.write_bytes(self._data + footer)
        return path

    def _view(self, name):
        return memoryview(self._data)[self._places[name].start : self._places[name].stop]

    def _schema_record(self, list_index, index):
        """Where its contents start in the header."""
        at = FEATURE_FLAGS + WORD
        for _ in ("name", "description", "writer"):
            at += 4 + struct.unpack_from("<I", self.header, at)[0]
        for _ in range(list_index):
            at += _frame_size(self.header, at)
        at += WORD + 4
        for _ in range(index):
            at += _frame_size(self.header, at)
        return at + WORD

    def _after_footer_flags(self):
        """A word of flags whose top bit is set is followed by another."""
        at = FEATURE_FLAGS + WORD
        while self.footer[at - 1] & 0x80:
            at += WORD
        return at

    def _replace_end_of_group(self, length, new):
        extension = self._after_footer_flags() + WORD
        groups = extension + _frame_size(self.footer, extension)
        group = groups + WORD + 4
        end = group + _frame_size(self.footer, group)
        old, self.footer[end - length : end] = self.footer[end - length : end], new
        for frame in (groups, group):
            _grow_frame(self.footer, frame, len(new) - length)
        return old

    @staticmethod
    def _seal(envelope):
        checksum = _checksum(envelope[:-WORD])
        envelope[-WORD:] = struct.pack("<Q", checksum)
        return checksum
