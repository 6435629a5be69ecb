"""Seeded inputs for the cases: text, jars and manifests."""

import base64
import itertools
import random
import string
import struct
import zipfile
from pathlib import Path

PROJECT = 'project = "bench"\n'
CAT = 'streaming = { mapper = "cat", reducer = "cat" }\n'


def write_prose(path: Path, size: int) -> None:
    """Lines of ten words from a vocabulary of 50,000, as frequent as Zipf's law has it."""
    rng = random.Random(1)
    words = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(50_000)
    ]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    count = min(100_000, size // 50 + 1)
    lines = [" ".join(rng.choices(words, cum_weights=weights, k=10)) + "\n" for _ in range(count)]
    with path.open("w") as file:
        while file.tell() < size:
            rng.shuffle(lines)
            file.write("".join(lines))
        file.truncate(size)


def write_unique_words(path: Path, size: int) -> None:
    """Lines of ten random words of nine characters."""
    text = bytearray(base64.b64encode(random.Random(2).randbytes(size))[:size])
    text[9::10] = b" " * (size // 10)
    text[99::100] = b"\n" * (size // 100)
    path.write_bytes(text)


def class_file(name: str, padding: bytes) -> bytes:
    """A mapper with a constructor, and with `padding` as an unused string."""

    def text(value: bytes) -> bytes:
        return struct.pack(">BH", 1, len(value)) + value

    constants = [
        text(name.encode()),
        struct.pack(">BH", 7, 1),
        text(b"org/apache/hadoop/mapreduce/Mapper"),
        struct.pack(">BH", 7, 3),
        text(b"<init>"),
        text(b"()V"),
        struct.pack(">BHH", 12, 5, 6),
        struct.pack(">BHH", 10, 4, 7),
        text(b"Code"),
        text(padding),
    ]
    call_super_and_return = b"\x2a\xb7\x00\x08\xb1"
    code = struct.pack(">HHI", 1, 1, 5) + call_super_and_return + bytes(4)
    return b"".join(
        [
            struct.pack(">IHHH", 0xCAFEBABE, 0, 52, len(constants) + 1),
            *constants,
            struct.pack(">6H", 0x21, 2, 4, 0, 0, 1),
            struct.pack(">5HI", 1, 5, 6, 1, 9, len(code)) + code,
            bytes(2),
        ]
    )


def write_jar(path: Path, classes: int, size: int) -> None:
    """A jar of about `size` bytes, with the mappers `bench.C0` and so on. They deflate by half."""
    rng = random.Random(size + classes)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as jar:
        for index in range(classes):
            padding = rng.randbytes(min(30_000, size // classes * 17 // 20)).hex().encode()
            jar.writestr(f"bench/C{index}.class", class_file(f"bench/C{index}", padding))
        for index in range((size - classes * 35_000) // 1_000_000):
            jar.writestr(f"data/{index}", rng.randbytes(1_000_000), zipfile.ZIP_STORED)


def job(name: str, source: str, output: str, kind: str = CAT) -> str:
    return f'[jobs.{name}]\ninput = "{source}"\noutput = "{output}"\n{kind}'


def fleet(name: str, count: int, source: str, output: str, kind: str = CAT) -> str:
    """`count` jobs, in whose paths `%d` stands for 1, 2 and so on."""
    source, output = (path.replace("%d", "{{ n }}") for path in (source, output))
    return job(name, source, output, kind) + f"for-each = {{ n = {{ from = 1, to = {count} }} }}\n"


def of_jar(jar: str) -> str:
    return f'jar = "{jar}"\nreducers = 0\nclasses = {{ mapper = "bench.C0" }}\n'
