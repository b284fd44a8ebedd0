import enum
import re
import sys

import gpumetrics
from gpumetrics.raw import ffi, lib
from support import BUILD, ROOT, compile_c, run

PACKAGE = ROOT / "bindings/python"
HEADERS = sorted((ROOT / "include/gpumetrics").glob("*.h"))
INCLUDES = "".join(f'#include "{path}"\n' for path in HEADERS if "disabled" not in path.name)


def test_layouts_and_constants_are_the_c_compilers(tmp_path):
    structs = re.findall(r"typedef struct (gpum_\w+) \{", "".join(path.read_text() for path in HEADERS))
    ours = {name: getattr(lib, name) for name in dir(lib) if name.startswith("GPUM_")}
    for struct in structs:
        ours[f"sizeof({struct})"] = ffi.sizeof(struct)
        for name, field in ffi.typeof(struct).fields:
            ours[f"offsetof({struct}, {name})"] = field.offset
            ours[f"sizeof((({struct}*)0)->{name})"] = ffi.sizeof(field.type)
    prints = "".join(f'printf(({each}) < 0 ? "%lld\\n" : "%llu\\n", (long long)({each}));' for each in ours)
    source = f"#include <stddef.h>\n#include <stdio.h>\n{INCLUDES}int main(void) {{ {prints} }}"
    theirs = run(compile_c(source, tmp_path / "layouts", "-w")).split()
    assert len(structs) > 50
    assert ours == dict(zip(ours, map(int, theirs), strict=True))


def test_the_safe_layer_uses_every_export_that_it_can():
    exports = set(re.findall(r" T (gpum_\w+)", run("nm", "-D", BUILD / "lib/libgpumetrics.so")))
    assert exports == {name for name in dir(lib) if name.startswith("gpum_")}
    sources = [*PACKAGE.glob("src/gpumetrics/*.py"), *PACKAGE.glob("native/*.c")]
    text = "".join(path.read_text() for path in sources if path.name != "_declarations.py")
    assert exports - set(re.findall(r"gpum_\w+", text)) == {
        "gpum_context_add_source",  # Experimental.
        "gpum_context_copy_last_error",  # An exception is made on the thread of its call.
        "gpum_scope_begin",  # gpum_scope_begin_with also gives a result.
        "gpum_scope_begin_sized",  # Likewise.
        "gpum_site_resolve",  # For C's macros.
        "gpum_value_to_double",  # NumPy reads each value in its own type.
    }


def test_enumerations_lack_no_value_that_the_library_names():
    for kind, to_string in gpumetrics._enums._TO_STRING.items():
        candidates = [1 << bit for bit in range(8)] if issubclass(kind, enum.Flag) else range(64)
        if kind is gpumetrics.Result:
            candidates = range(-64, 64)
        named = {value for value in candidates if ffi.string(to_string(value)) not in (b"unknown", b"default")}
        assert named == set(kind), kind


def test_the_scenario_matches_cs():
    scenario = [sys.executable, PACKAGE / "tests/scenario.py"]
    assert "match" in run(ROOT / "tests/bindings/compare.sh", BUILD / "bin/scenario", *scenario)
