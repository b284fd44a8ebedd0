/* Old loaders refuse a driver that lacks any of these. */
#define EMPTY(getter)                                     \
    int getter##ProcAddrTable(int version, void* table);  \
    int getter##ProcAddrTable(int version, void* table) { \
        (void)version;                                    \
        (void)table;                                      \
        return 0;                                         \
    }

/* clang-format off */
EMPTY(zesGetDriver) EMPTY(zesGetDevice) EMPTY(zesGetScheduler) EMPTY(zesGetPerformanceFactor) EMPTY(zesGetPower)
EMPTY(zesGetFrequency) EMPTY(zesGetEngine) EMPTY(zesGetStandby) EMPTY(zesGetFirmware) EMPTY(zesGetMemory)
EMPTY(zesGetFabricPort) EMPTY(zesGetTemperature) EMPTY(zesGetPsu) EMPTY(zesGetFan) EMPTY(zesGetLed) EMPTY(zesGetRas)
EMPTY(zesGetDiagnostics) EMPTY(zetGetDevice) EMPTY(zetGetModule) EMPTY(zetGetKernel) EMPTY(zetGetTracerExp)
EMPTY(zetGetDebug) EMPTY(zeGetDeviceExp) EMPTY(zeGetImage) EMPTY(zeGetImageExp) EMPTY(zeGetFence) EMPTY(zeGetEventExp)
EMPTY(zeGetModule) EMPTY(zeGetModuleBuildLog) EMPTY(zeGetKernel) EMPTY(zeGetKernelExp) EMPTY(zeGetSampler)
EMPTY(zeGetPhysicalMem) EMPTY(zeGetVirtualMem) EMPTY(zeGetFabricVertexExp) EMPTY(zeGetFabricEdgeExp)
