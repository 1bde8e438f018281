"""Clang's offload bundles, plain or compressed, which hold a code object for each of several chips."""

import hashlib
import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import zstandard

from shadowfill.ir.errors import InputError
from shadowfill.ir.files import BUNDLE_MAGIC, COMPRESSED_BUNDLE_MAGIC, MAX_BINARY_BYTES
from shadowfill.targets.amdgpu.chip import CHIPS

_ENTRY = struct.Struct("<QQQ")  # offset, size, and the length of the name that follows
_MOST_ENTRIES, _LONGEST_NAME = 1024, 1024
_ALIGNMENT = 4096  # HIP's
# Behind the magic: version, method, from version 2 the file's size, the plain size, and half of an MD5.
_HEADERS = {1: struct.Struct("<4sHHI8s"), 2: struct.Struct("<4sHHII8s"), 3: struct.Struct("<4sHHQQ8s")}
_ZLIB, _ZSTD = 0, 1


@dataclass(frozen=True)
class Bundle:
    """`parts` are by name, such as `hipv4-amdgcn-amd-amdhsa--gfx942`. `compression` is version and method."""

    parts: Mapping[str, bytes]
    compression: tuple[int, int] | None = None

    @property
    def targets(self) -> dict[str, str]:
        """The chip and features of each part that is for an AMD GPU."""
        return {name: name[name.index("-gfx") + 1 :] for name in self.parts if "-gfx" in name}

    def choose(self, mcpu: str | None) -> str:
        """The part for a chip, or for a chip with its features, as in `gfx942:xnack-`."""
        targets, wanted = self.targets, (mcpu.lower(),) if mcpu else CHIPS
        chosen = [name for name, target in targets.items() if mcpu and target in wanted] or [
            name for name, target in targets.items() if target.partition(":")[0] in wanted
        ]
        if len(chosen) != 1:
            listed = ", ".join([*targets.values()][:16]) or "no AMD GPU"
            hint = "name one with --mcpu" if chosen or mcpu else f"chips with a model: {', '.join(CHIPS)}"
            raise InputError(f"this bundle holds code for {listed}", hint=hint)
        return chosen[0]

    def with_part(self, name: str, data: bytes) -> "Bundle":
        return replace(self, parts={**self.parts, name: data})


def read_bundle(data: bytes) -> Bundle | None:
    """None if the data is no bundle."""
    try:
        if data.startswith(COMPRESSED_BUNDLE_MAGIC):
            version, method = struct.unpack_from("<HH", data, len(COMPRESSED_BUNDLE_MAGIC))
            return Bundle(_parts(_decompressed(data, version, method)), (version, method))
        return Bundle(_parts(data)) if data.startswith(BUNDLE_MAGIC) else None
    except struct.error:
        raise _damaged("it ends inside its header") from None
    except (zlib.error, zstandard.ZstdError) as error:
        raise _damaged(str(error)) from None


def write_bundle(bundle: Bundle) -> bytes:
    names = [name.encode("latin-1") for name in bundle.parts]
    header = BUNDLE_MAGIC + struct.pack("<Q", len(names))
    data = bytearray(len(header) + sum(_ENTRY.size + len(name) for name in names))
    for name, part in zip(names, bundle.parts.values(), strict=True):
        data += bytes(-len(data) % _ALIGNMENT)
        header += _ENTRY.pack(len(data), len(part), len(name)) + name
        data += part
    data[: len(header)] = header
    return _compressed(bytes(data), *bundle.compression) if bundle.compression else bytes(data)


def _damaged(cause: str) -> InputError:
    return InputError(f"this bundle is damaged or cut off: {cause}")


def _parts(data: bytes) -> dict[str, bytes]:
    (count,) = struct.unpack_from("<Q", data, len(BUNDLE_MAGIC))
    if count > _MOST_ENTRIES or not data.startswith(BUNDLE_MAGIC):
        raise _damaged("its list of parts cannot be read")
    parts: dict[str, bytes] = {}
    at, end, total = len(BUNDLE_MAGIC) + 8, 0, 0
    for _ in range(count):
        offset, size, length = _ENTRY.unpack_from(data, at)
        at += _ENTRY.size + length
        name = data[at - length : at][:_LONGEST_NAME].decode("latin-1")
        end, total = max(end, at, offset + size), total + size
        if length > _LONGEST_NAME or not name.isprintable() or name in parts:
            raise _damaged("its list of parts cannot be read")
        if max(end, total) > len(data):
            raise _damaged(f"its part `{name[:80]}` goes past its end")
        parts[name] = data[offset : offset + size]
    _refuse_more(data[end:])
    return parts


def _refuse_more(rest: bytes) -> None:
    if rest.strip(b"\0"):
        raise InputError("other data follows this bundle", hint="give one bundle at a time")


def _decompressed(data: bytes, version: int, method: int) -> bytes:
    if version not in _HEADERS or method not in (_ZLIB, _ZSTD):
        raise InputError(f"this bundle's compression is not known: version {version}, method {method}")
    header = _HEADERS[version]
    *_, size, digest = fields = header.unpack_from(data)
    if size > MAX_BINARY_BYTES:
        raise InputError(f"this bundle unpacks to more than the limit of {MAX_BINARY_BYTES // 10**6} MB")
    end = fields[3] if version > 1 else len(data)
    packed = data[header.size : end]
    if method == _ZLIB:
        plain = zlib.decompressobj().decompress(packed, size + 1)
    else:
        plain = zstandard.ZstdDecompressor(max_window_size=2**31).stream_reader(packed).read(size + 1)
    if len(plain) != size or _digest(plain) != digest:
        raise _damaged("it does not unpack to what its header states")
    _refuse_more(data[end:])
    return plain


def _compressed(plain: bytes, version: int, method: int) -> bytes:
    header = _HEADERS[version]
    packed = zlib.compress(plain) if method == _ZLIB else zstandard.compress(plain)
    sizes = [header.size + len(packed)] * (version > 1) + [len(plain)]
    return header.pack(COMPRESSED_BUNDLE_MAGIC, version, method, *sizes, _digest(plain)) + packed


def _digest(data: bytes) -> bytes:
    return hashlib.md5(data, usedforsecurity=False).digest()[:8]
