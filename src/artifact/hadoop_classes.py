#!/usr/bin/env python3
"""Prints hadoop-classes.tsv: what rjob knows of Hadoop's classes without a jar.

Usage: hadoop_classes.py "$HADOOP_HOME" > hadoop-classes.tsv
"""

import re
import struct
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

HEADER = """\
# Written by hadoop_classes.py from Hadoop's jars. Do not edit.
# A name that ends in a dot is a package that the JDK, Hadoop or one of its libraries provides.
# Other rows: class, flags, generic signature. Flags: Constructible, Needs arguments, Abstract or
# Interface; c if it casts its input; m if it has a main method."""

# The jars whose classes a manifest may name.
JOB_JARS = re.compile(
    r"hadoop-(common|streaming|mapreduce-examples|mapreduce-client-(core|common|jobclient))-\d"
)
JOB_PACKAGES = re.compile(r"org/apache/hadoop/(io|mapred|mapreduce|streaming|typedbytes|examples)/")
BASES = {
    f"org/apache/hadoop/{api}/{role}"
    for api in ("mapred", "mapreduce")
    for role in ("Mapper", "Reducer", "Partitioner", "InputFormat", "OutputFormat")
} | {
    "org/apache/hadoop/io/RawComparator",
    "org/apache/hadoop/io/Writable",
    "org/apache/hadoop/io/compress/CompressionCodec",
}
JDK_PACKAGES = [
    "java",
    "javax",
    "jdk",
    "sun",
    "com/sun",
    "org/ietf/jgss",
    "org/w3c/dom",
    "org/xml/sax",
]

# Bytes after the tag of each kind of constant, but for UTF-8 (JVMS 4.4).
CONSTANT_SIZES = {
    **dict.fromkeys((7, 8, 16, 19, 20), 2),
    **dict.fromkeys((3, 4, 9, 10, 11, 12, 17, 18), 4),
    **dict.fromkeys((5, 6), 8),
    15: 3,
}
PUBLIC_STATIC, BRIDGE, INTERFACE, ABSTRACT = 0x9, 0x40, 0x200, 0x400


@dataclass
class Class:
    flags: str
    supertypes: list[str]
    signature: str


class ClassReader:
    """Reads one class file."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 8
        self.constants: dict[int, bytes] = {}

    def take(self, count: int) -> bytes:
        self.at += count
        return self.data[self.at - count : self.at]

    def u2(self) -> int:
        return int.from_bytes(self.take(2), "big")

    def text(self, index: bytes) -> str:
        return self.constants[int.from_bytes(index, "big")].decode()

    def class_name(self) -> str:
        return self.text(self.constants[self.u2()])

    def attributes(self) -> dict[str, bytes]:
        found = {}
        for _ in range(self.u2()):
            name = self.text(self.take(2))
            found[name] = self.take(struct.unpack(">I", self.take(4))[0])
        return found

    def members(self) -> list[tuple[int, str, str]]:
        found = []
        for _ in range(self.u2()):
            found.append((self.u2(), self.text(self.take(2)), self.text(self.take(2))))
            self.attributes()
        return found

    def read(self) -> Class:
        count, index = self.u2(), 1
        while index < count:
            tag = self.take(1)[0]
            size = self.u2() if tag == 1 else CONSTANT_SIZES[tag]
            self.constants[index] = self.take(size)
            index += 2 if tag in (5, 6) else 1
        access = self.u2()
        self.class_name()
        supertypes = [self.class_name()]
        supertypes += [self.class_name() for _ in range(self.u2())]
        self.members()
        methods = self.members()
        generic = self.attributes().get("Signature")
        plain = "".join(f"L{name};" for name in supertypes)
        signature = self.text(generic) if generic else plain
        return Class(flags(access, methods), supertypes, signature)


def flags(access: int, methods: list[tuple[int, str, str]]) -> str:
    if access & INTERFACE:
        kind = "I"
    elif access & ABSTRACT:
        kind = "A"
    elif any(method[1:] == ("<init>", "()V") for method in methods):
        kind = "C"
    else:
        kind = "N"
    casts = any(
        access & BRIDGE and name in ("map", "reduce", "getPartition") for access, name, _ in methods
    )
    has_main = any(
        access & PUBLIC_STATIC == PUBLIC_STATIC
        and name == "main"
        and descriptor.startswith("([Ljava/lang/String;)")
        for access, name, descriptor in methods
    )
    return kind + "c" * casts + "m" * has_main


def ancestry(name: str, classes: dict[str, Class]) -> set[str]:
    if name not in classes:
        return set()
    parents = (ancestry(parent, classes) for parent in classes[name].supertypes)
    return {name}.union(*parents)


def package_of(name: str) -> str:
    """A package deep enough to tell one library from another of the same vendor."""
    parts = name.split("/")[:-1]
    is_collection = parts[:3] in (["org", "apache", "commons"], ["org", "apache", "hadoop"])
    return "/".join(parts[: 4 if is_collection else 3])


def main() -> None:
    classes: dict[str, Class] = {}
    packages = set(JDK_PACKAGES)
    for jar in sorted(Path(sys.argv[1], "share/hadoop").rglob("*.jar")):
        with zipfile.ZipFile(jar) as archive:
            for entry in archive.namelist():
                name = entry.removesuffix(".class")
                if name == entry or "/" not in name or name.startswith("META-INF/"):
                    continue
                packages.add(package_of(name))
                if JOB_JARS.match(jar.name):
                    classes[name] = ClassReader(archive.read(entry)).read()

    wanted: set[str] = set()
    for name in filter(JOB_PACKAGES.match, classes):
        line = ancestry(name, classes)
        if line & BASES and not re.search(r"\$\d", name):
            wanted |= line
    rows = [f"{package.replace('/', '.')}." for package in packages]
    # A package covers those below it, so the few classes right in `org.apache` would cover too much.
    rows = [row for row in rows if row not in ("org.apache.", "org.apache.hadoop.", "com.google.")]
    rows = [row for row in rows if not any(row.startswith(it) for it in rows if it != row)]
    for name in wanted:
        found = classes[name]
        rows.append(f"{name.replace('/', '.')}\t{found.flags}\t{found.signature}")
    print(HEADER, *sorted(rows), sep="\n")


if __name__ == "__main__":
    main()
