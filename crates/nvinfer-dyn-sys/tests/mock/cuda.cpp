// As much of the CUDA driver as run_engine uses, with the host's memory as the device's.
#include <cstdlib>
#include <cstring>

namespace {
template <class T> int give(T* out, T value) {
    *out = value;
    return 0;
}
int copy(void* to, void const* from, size_t size) {
    std::memcpy(to, from, size);
    return 0;
}
} // namespace

extern "C" {
int cuInit(unsigned) { return 0; }
int cuDeviceGet(int* device, int) { return give(device, 0); }
int cuDeviceGetAttribute(int* value, int, int) { return give(value, 0); }
int cuDevicePrimaryCtxRetain(char const** context, int) { return give(context, "context"); }
int cuDevicePrimaryCtxRelease_v2(int) { return 0; }
int cuCtxGetCurrent(char const** context) { return give(context, "context"); }
int cuCtxSetCurrent(void*) { return 0; }
int cuCtxSynchronize() { return 0; }
int cuStreamCreate(char const** stream, unsigned) { return give(stream, "stream"); }
int cuStreamDestroy_v2(void*) { return 0; }
int cuStreamSynchronize(void*) { return 0; }
int cuStreamWaitEvent(void*, void*, unsigned) { return 0; }
int cuEventCreate(char const** event, unsigned) { return give(event, "event"); }
int cuEventDestroy_v2(void*) { return 0; }
int cuEventRecord(void*, void*) { return 0; }
int cuMemAlloc_v2(void** memory, size_t size) { return give(memory, std::malloc(size)); }
int cuMemFree_v2(void* memory) {
    std::free(memory);
    return 0;
}
int cuMemsetD8Async(void* memory, unsigned char value, size_t size, void*) {
    std::memset(memory, value, size);
    return 0;
}
int cuMemcpyHtoDAsync_v2(void* to, void* from, size_t size, void*) { return copy(to, from, size); }
int cuMemcpyDtoHAsync_v2(void* to, void* from, size_t size, void*) { return copy(to, from, size); }
}
