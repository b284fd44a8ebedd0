"""Usage: generate.py INCLUDE_FOLDER OUTPUT_FOLDER. Writes the C# that follows from the public headers alone."""

import html
import re
import subprocess
import sys
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Index, TranslationUnit, Type, TypeKind

HEADERS = ["gpumetrics.h", "opengl.h", "vulkan.h", "cuda.h", "level_zero.h", "source.h"]
PRIMITIVES = {"void": "void", "char": "byte", "double": "double", "uint8_t": "byte", "uint16_t": "ushort"}
PRIMITIVES |= {"uint32_t": "uint", "uint64_t": "ulong", "int32_t": "int", "int64_t": "long", "VkFence": "ulong"}
MACROS = {
    "UINT64_MAX": ("ulong", "ulong.MaxValue"),
    "UINT32_MAX": ("uint", "uint.MaxValue"),
    "UINT16_MAX": ("ushort", "ushort.MaxValue"),
    "INT64_MIN": ("long", "long.MinValue"),
}
# Masks that have no typedef in C, by the prefix of their members.
MASKS = {
    "GPUM_GL_": ("GlFlags", "uint"),
    "GPUM_ROW_": ("RowFlags", "byte"),
    "GPUM_STATS_": ("StatsFlags", "uint"),
    "GPUM_TRACK_": ("TrackFlags", "uint"),
    "GPUM_VK_PASS_": ("VkPassFlags", "uint"),
    "GPUM_VK_RECORDER_": ("VkRecorderFlags", "uint"),
}
# The structs that are copied into managed objects.
RECORDS = """capture_info column conflict device_info frame group_info instance_info metric_info option_info
    option_range pass_metric provider_info sampler_info session_info source_info stream submit_record summary
    timeline_info track"""
RENAMED = {"gpum_frame": "FrameInfo", "gpum_stream": "StreamInfo"}


def pascal(name: str) -> str:
    return "".join(word.capitalize() for word in name.lower().removeprefix("gpum_").split("_"))


def common_prefix(names: list[str]) -> str:
    words = zip(*(name.split("_")[:-1] for name in names), strict=False)
    return "".join(f"{column[0]}_" for column in takewhile(lambda column: len(set(column)) == 1, words))


def comment(cursor: Cursor) -> str:
    return " ".join(re.sub(r"^/\*|\*/$|\n\s*\*", " ", cursor.raw_comment or "").split())


def summary(cursor: Cursor) -> list[str]:
    text = comment(cursor)
    return [f"/// <summary>{html.escape(text, quote=False)}</summary>"] if text else []


def block(head: str, lines: list[str]) -> list[str]:
    return [head, "{", *(f"    {line}".rstrip() for line in lines), "}"]


def record_name(struct: str) -> str:
    return RENAMED.get(struct, pascal(struct))


def bare(c_type: Type) -> str:
    return c_type.spelling.removeprefix("const ")


def parse(include: Path) -> list[Cursor]:
    # The libclang wheel has no stdint.h of its own.
    builtin = subprocess.check_output(["cc", "-print-file-name=include"], text=True).strip()
    unit = Index.create().parse(
        "all.c",
        ["-std=c23", "-ffreestanding", "-fparse-all-comments", f"-I{include}", f"-isystem{builtin}"],
        [("all.c", "".join(f"#include <gpumetrics/{header}>\n" for header in HEADERS))],
        TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    for diagnostic in unit.diagnostics:
        sys.exit(str(diagnostic))
    return [c for c in unit.cursor.get_children() if str(c.location.file).startswith(str(include))]


class Generator:
    def __init__(self, cursors: list[Cursor]) -> None:
        self.cursors = cursors
        self.enum_names: dict[str, str] = {}
        self.enums: list[str] = []
        self.constants: list[str] = []
        self.functions = [c for c in self.of_kind(CursorKind.FUNCTION_DECL) if not c.is_definition()]
        for macro in self.of_kind(CursorKind.MACRO_DEFINITION):
            self.add_macro(macro)
        for previous, cursor in pairwise(cursors):
            if cursor.kind == CursorKind.ENUM_DECL:
                self.add_enum(cursor, previous)

    def of_kind(self, kind: CursorKind) -> list[Cursor]:
        return [cursor for cursor in self.cursors if cursor.kind == kind]

    def add_macro(self, macro: Cursor) -> None:
        text = " ".join(token.spelling for token in list(macro.get_tokens())[1:])
        if text in MACROS or re.fullmatch(r"[\d u<()]+", text):
            kind, value = MACROS.get(text, ("uint", text.replace("u", "")))
            self.constants.append(f"public const {kind} {macro.spelling} = {value};")

    def add_enum(self, enum: Cursor, previous: Cursor) -> None:
        """In the headers an enumeration is a typedef of an integer, with an unnamed enum on the next line."""
        members = list(enum.get_children())
        prefix = common_prefix([member.spelling for member in members])
        if previous.kind == CursorKind.TYPEDEF_DECL and previous.location.line + 1 == enum.location.line:
            name, base = pascal(previous.spelling), self.type_of(previous.underlying_typedef_type)
            self.enum_names[previous.spelling] = name
            is_mask, head = "bit mask" in comment(previous), summary(previous)
        elif prefix in MASKS:
            (name, base), is_mask, head = MASKS[prefix], True, []
        else:
            self.constants += [f"public const uint {m.spelling} = {m.enum_value};" for m in members]
            return
        lines = ["None = 0,"] if is_mask else []
        for member in members:
            lines += [*summary(member), f"{pascal(member.spelling.removeprefix(prefix))} = {member.enum_value},"]
        self.enums += [*head, *(["[Flags]"] if is_mask else []), *block(f"public enum {name} : {base}", lines), ""]

    def type_of(self, c_type: Type) -> str:
        name = bare(c_type)
        if known := PRIMITIVES.get(name) or self.enum_names.get(name):
            return known
        if c_type.kind == TypeKind.POINTER and c_type.get_pointee().get_canonical().kind != TypeKind.FUNCTIONPROTO:
            target = c_type.get_pointee()
            return "void*" if bare(target).startswith("Vk") else self.type_of(target) + "*"
        if c_type.get_canonical().kind == TypeKind.POINTER:
            return "IntPtr"
        if c_type.get_canonical().kind == TypeKind.RECORD:
            return name
        return self.type_of(c_type.get_declaration().underlying_typedef_type)

    def signature(self, name: str, result: Type, owner: Cursor) -> str:
        parameters = [c for c in owner.get_children() if c.kind == CursorKind.PARM_DECL]
        listed = ", ".join(f"{self.type_of(p.type)} {p.spelling}" for p in parameters)
        return f"{self.type_of(result)} {name}({listed});"

    def delegate(self, name: str, c_type: Type, owner: Cursor) -> Iterator[str]:
        if c_type.kind == TypeKind.POINTER and c_type.get_pointee().get_canonical().kind == TypeKind.FUNCTIONPROTO:
            yield "[UnmanagedFunctionPointer(CallingConvention.Cdecl)]"
            yield f"public unsafe delegate {self.signature(name, c_type.get_pointee().get_result(), owner)}"
            yield ""

    def struct(self, struct: Cursor) -> Iterator[str]:
        name, lines = struct.spelling, []
        for field in struct.get_children():
            yield from self.delegate(f"{name}_{field.spelling}", field.type, field)
            if field.type.kind != TypeKind.CONSTANTARRAY:
                lines += [*summary(field), f"public {self.type_of(field.type)} {field.spelling};"]
                continue
            element, count = self.type_of(field.type.element_type), field.type.element_count
            if element.endswith("*"):
                # A fixed buffer cannot hold pointers.
                array = f"{name}_{field.spelling}"
                items = [f"public {element} item{i};" for i in range(count)]
                lines += [*block(f"public struct {array}", items), f"public {array} {field.spelling};"]
            else:
                lines.append(f"public fixed {element} {field.spelling}[{count}];")
        if "public uint struct_size;" in lines:
            lines += ["", f"public static uint Size => (uint)sizeof({name});"]
            lines.append(f"public static {name} Empty => new {name} {{ struct_size = Size }};")
        yield from [*summary(struct), *block(f"public unsafe struct {name}", lines), ""]

    def native(self) -> list[str]:
        lines: list[str] = []
        for typedef in self.of_kind(CursorKind.TYPEDEF_DECL):
            lines += self.delegate(typedef.spelling, typedef.underlying_typedef_type, typedef)
        for struct in self.of_kind(CursorKind.STRUCT_DECL):
            lines += self.struct(struct)
        members = list(self.constants)
        for function in self.functions:
            members += ["", *summary(function)]
            members.append('[DllImport("gpumetrics", CallingConvention = CallingConvention.Cdecl)]')
            members.append(f"public static extern {self.signature(function.spelling, function.result_type, function)}")
        return lines + block("public static unsafe class Api", members)

    def enums_with_names(self) -> list[str]:
        methods = []
        for function in self.functions:
            if name := self.enum_names.get(function.spelling.removesuffix("_string")):
                call = f"Utf8.Decode(Api.{function.spelling}(value))"
                methods.append(f"public static string Name(this {name} value) => {call};")
        head = "/// <summary>The library's lower-case names, as its exports and its command print them.</summary>"
        return [*self.enums, head, *block("public static unsafe class EnumNames", methods)]

    def property_of(self, struct: str, field: Cursor, names: list[str]) -> tuple[str, str] | None:
        """The type and the value of a field in a managed copy, or None if it only describes the layout."""
        name, raw = field.spelling, f"raw.{field.spelling}"
        stem = name.rpartition("_")[0]
        if name in ("struct_size", "reserved") or (name.endswith(("_stride", "_count")) and f"{stem}_stride" in names):
            return None
        kind = self.type_of(field.type)
        if kind == "byte*":
            return "string", f"Utf8.Decode({raw})"
        if kind.endswith("*"):
            item, count = record_name(kind[:-1]), raw.removesuffix("s")
            return f"IReadOnlyList<{item}>", f"{item}.List({raw}, {count}_count, {count}_stride)"
        if kind == "gpum_device_id":
            return "DeviceId", f"new DeviceId({raw})"
        if name.startswith(("is_", "needs_")):
            return "bool", f"{raw} != 0"
        if (struct, name) == ("gpum_track", "flags"):
            return "TrackFlags", f"(TrackFlags){raw}"
        if "GPUM_NO_INDEX" in comment(field):
            return "int?", f"Optional.Index({raw})"
        if "GPUM_NO_VALUE" in comment(field) or (struct == "gpum_frame" and name.endswith("_ns")):
            return "ulong?", f"Optional.Value({raw})"
        if kind == "long":
            return "long?", f"Optional.Time({raw})"
        if kind == "uint" and not name.endswith(("id", "_set")):
            return "int", f"(int){raw}"
        return kind, raw

    def record(self, struct: Cursor) -> list[str]:
        raw, name = struct.spelling, record_name(struct.spelling)
        fields = list(struct.get_children())
        assignments, members = [], []
        for field in fields:
            if found := self.property_of(raw, field, [f.spelling for f in fields]):
                assignments.append(f"{pascal(field.spelling)} = {found[1]};")
                text = [re.sub(r"GPUM_NO_(INDEX|VALUE)", "Null", line) for line in summary(field)]
                members += [*text, f"public {found[0]} {pascal(field.spelling)} {{ get; }}"]
        lines = [*block(f"internal {name}(in {raw} raw)", assignments), "", *members]
        if fields[0].spelling != "struct_size" and raw != "gpum_stream":
            lines += ["", f"internal static {name}[] List({raw}* items, uint count, uint stride) =>"]
            lines.append(f"    Strided.Copy(items, count, stride, item => new {name}(item));")
        return [*summary(struct), *block(f"public sealed unsafe class {name}", lines), ""]

    def records(self) -> list[str]:
        structs = [c for c in self.of_kind(CursorKind.STRUCT_DECL) if c.spelling[len("gpum_") :] in RECORDS.split()]
        return [line for struct in structs for line in self.record(struct)][:-1]


def write(path: Path, namespace: str, usings: list[str], lines: list[str]) -> None:
    head = ["// <auto-generated> From the public headers, by `dev.sh generate`. </auto-generated>", "#nullable enable"]
    head += [f"using {using};" for using in usings]
    path.write_text("\n".join([*head, "", *block(f"namespace {namespace}", lines), ""]), encoding="utf-8")


def main() -> None:
    include, output = (Path(argument).resolve() for argument in sys.argv[1:])
    generator = Generator(parse(include))
    output.mkdir(parents=True, exist_ok=True)
    raw = "GpuMetrics.Native"
    write(output / "Native.g.cs", raw, ["System", "System.Runtime.InteropServices"], generator.native())
    write(output / "Enums.g.cs", "GpuMetrics", ["System", raw], generator.enums_with_names())
    write(output / "Records.g.cs", "GpuMetrics", ["System.Collections.Generic", raw], generator.records())


if __name__ == "__main__":
    main()
