"""Frozen dataclasses, NumPy arrays included, to and from plain data."""

import zlib
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np


class _Array(msgspec.Struct, array_like=True):
    dtype: str
    shape: tuple[int, ...]
    data: bytes


def _encode_numpy(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _Array(value.dtype.str, value.shape, value.tobytes())
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(type(value))


def _decode_numpy(_type: type, value: Any) -> np.ndarray:
    array = msgspec.convert(value, _Array)
    return np.frombuffer(array.data, array.dtype).reshape(array.shape)


def to_bytes(value: object, *, compression: int = 6) -> bytes:
    """Compressed MessagePack."""
    return zlib.compress(msgspec.msgpack.encode(value, enc_hook=_encode_numpy), compression)


def from_bytes[T](data: bytes, kind: type[T], *, upgrade: Callable[[Any], None] | None = None) -> T:
    """`upgrade` changes the plain data of an earlier format, in place, into the present one."""
    if upgrade is None:
        return msgspec.msgpack.decode(zlib.decompress(data), type=kind, dec_hook=_decode_numpy)
    upgrade(plain := msgspec.msgpack.decode(zlib.decompress(data)))
    return msgspec.convert(plain, kind, dec_hook=_decode_numpy)


def to_json(value: object) -> bytes:
    """JSON, in which an array is `[dtype, shape, base64]`."""
    return msgspec.json.encode(value, enc_hook=_encode_numpy)


def from_json[T](data: bytes | str, kind: type[T]) -> T:
    return msgspec.json.decode(data, type=kind, dec_hook=_decode_numpy)
