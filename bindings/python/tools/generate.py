"""Usage: generate.py OUTPUT. Has cffi write the raw declarations of the public headers."""

import re
import subprocess
import sys
from pathlib import Path

import cffi

INCLUDE = Path(__file__).resolve().parents[3] / "include"
HEADERS = ["gpumetrics.h", "cuda.h", "level_zero.h", "opengl.h", "source.h", "vulkan.h"]

# Vulkan's types stay opaque. Defining its header's guard keeps the real ones out.
VULKAN = """
#define VULKAN_CORE_H_
typedef void *VkInstance, *VkPhysicalDevice, *VkDevice, *VkQueue, *VkCommandBuffer, *VkFence;
typedef void *PFN_vkGetInstanceProcAddr, *PFN_vkGetDeviceProcAddr;
typedef void VkAllocationCallbacks, VkDeviceCreateInfo, VkSubmitInfo, VkSubmitInfo2;
"""


def preprocess(source: str) -> str:
    """Expands `source`, and leaves out what comes from the system's headers and GNU C."""
    command = ["cc", "-E", "-std=c23", "-D__attribute__(x)=", f"-I{INCLUDE}", "-x", "c", "-"]
    text = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout
    pieces = re.split(r'^# \d+ "(.*)".*$', text, flags=re.MULTILINE)
    by_file = zip(pieces[1::2], pieces[2::2], strict=True)
    return "".join(piece for file, piece in by_file if file == "<stdin>" or file.startswith(str(INCLUDE)))


def declarations() -> str:
    headers = "".join(path.read_text() for path in sorted(INCLUDE.glob("gpumetrics/*.h")))
    macros = re.findall(r"^#define (GPUM_\w+) (?:\d+$|U?INT\d+_M|\(\d)", headers, flags=re.MULTILINE)
    source = VULKAN + "".join(f"#include <gpumetrics/{name}>\n" for name in HEADERS)
    # cffi works out an enumerator's expression, and not a macro's.
    source += "".join(f"enum {{ MACRO_{name} = {name} }};\n" for name in macros)
    text = preprocess(source).replace("MACRO_", "")
    return re.sub(r"^static inline .*?^}", "", text, flags=re.MULTILINE | re.DOTALL)


if __name__ == "__main__":
    ffi = cffi.FFI()
    ffi.cdef(declarations())
    ffi.set_source("gpumetrics._declarations", None)
    ffi.emit_python_code(sys.argv[1])
