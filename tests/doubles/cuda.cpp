// libcuda.so.1, whose kernels do nothing but count their blocks.
#include "doubles/nvidia.hpp"

#include <cuda.h>

#include <string_view>

struct CUctx_st {};

namespace {

CUctx_st primary;
thread_local CUcontext current = nullptr;

CUresult enter(const char* symbol) { return static_cast<CUresult>(nvidia_machine().enter(symbol)); }

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter): they are CUDA's
CUresult cuInit(unsigned) { return enter(__func__); }
CUresult cuCtxSynchronize() { return enter(__func__); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return *context = &primary, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext* context) { return *context = current, CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice* device) {
    return *device = 0, current != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}
CUresult cuModuleLoadData(CUmodule*, const void*) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction*, CUmodule, const char*) { return CUDA_SUCCESS; }

// It sees only the first GPU.
CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* address) {
    return *device = 0, std::string_view(address) == "0000:18:00.0" ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuLaunchKernel(CUfunction, unsigned blocks, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        CUstream, void**, void**) {
    NvidiaMachine& machine = nvidia_machine();
    const std::scoped_lock lock(machine.mutex);
    machine.blocks_launched += blocks;
    if (machine.trace_launch) machine.trace_launch(blocks);
    if (!machine.is_busy_at(nvidia_now_ns())) machine.first_launch_ns = nvidia_now_ns();
    machine.last_launch_ns = nvidia_now_ns();
    return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter)
