// A CUDA driver and an nvJPEG in one library, so that the decoder's own code can be tested with no GPU.
// Device memory is host memory, and the real kernels run on the CPU as one thread. nvJPEG decodes
// nothing: it leaves the planes as they were, and reports the status in MOCK_STATUS.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

static thread_local struct {
    int x, y;
} blockIdx, threadIdx, gridDim = {1, 1}, blockDim = {1, 1};
#define __device__ static
#define __global__
#define __shared__ static thread_local
#define __syncthreads()
#define __syncthreads_or(value) (value)
#define __byte_perm(word, ...) __builtin_bswap32(word)
using std::max;
using std::min;
#include "../../src/safe/check.cu"
#include "../../src/safe/colour.cu"

static int anything;

#define SUCCEEDS(name) \
    int name() { return 0; }
#define CREATES(name)          \
    int name(void** object) {  \
        *object = &anything;   \
        return 0;              \
    }
#define ANSWERS(name, answer) \
    int name(int* value) {    \
        *value = answer;      \
        return 0;             \
    }

extern "C" {
SUCCEEDS(cuInit)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamWaitEvent)
CREATES(cuCtxGetCurrent)
CREATES(cuDevicePrimaryCtxRetain)
CREATES(cuEventCreate)
CREATES(cuModuleLoadData)
CREATES(cuStreamCreate)
ANSWERS(cuDeviceGet, 0)
ANSWERS(cuDeviceGetAttribute, 0)
ANSWERS(cuDriverGetVersion, 13000)

int cuMemAlloc_v2(void** address, size_t size) { return (*address = malloc(size)) ? 0 : 2; }
int cuMemFree_v2(void* address) { return free(address), 0; }
int cuMemHostAlloc(void** address, size_t size) { return cuMemAlloc_v2(address, size); }
int cuMemFreeHost(void* address) { return cuMemFree_v2(address); }
int cuMemsetD8Async(void* address, unsigned char value, size_t size) { return memset(address, value, size), 0; }
int cuMemcpyHtoDAsync_v2(void* to, void const* from, size_t size) { return memcpy(to, from, size), 0; }
int cuMemcpyDtoHAsync_v2(void* to, void const* from, size_t size) { return memcpy(to, from, size), 0; }

int cuModuleGetFunction(void** kernel, void*, char const* name) {
    *kernel = strcmp(name, "check") == 0 ? reinterpret_cast<void*>(check) : reinterpret_cast<void*>(to_rgb);
    return 0;
}

int cuLaunchKernel(void (*kernel)(void*), int jobs, int, int, int, int, int, int, void*, void*** arguments) {
    for (blockIdx.x = 0; blockIdx.x < jobs; ++blockIdx.x) kernel(*arguments[0]);
    return 0;
}

SUCCEEDS(nvjpegBufferDeviceCreate)
SUCCEEDS(nvjpegBufferDeviceDestroy)
SUCCEEDS(nvjpegBufferPinnedCreate)
SUCCEEDS(nvjpegBufferPinnedDestroy)
SUCCEEDS(nvjpegCreateEx)
SUCCEEDS(nvjpegDecode)
SUCCEEDS(nvjpegDecodeBatchedInitialize)
SUCCEEDS(nvjpegDecodeBatchedSupported)
SUCCEEDS(nvjpegDecodeJpegHost)
SUCCEEDS(nvjpegDecodeJpegTransferToDevice)
SUCCEEDS(nvjpegDecodeParamsCreate)
SUCCEEDS(nvjpegDecodeParamsDestroy)
SUCCEEDS(nvjpegDecodeParamsSetOutputFormat)
SUCCEEDS(nvjpegDecoderCreate)
SUCCEEDS(nvjpegDecoderDestroy)
SUCCEEDS(nvjpegDecoderStateCreate)
SUCCEEDS(nvjpegDestroy)
SUCCEEDS(nvjpegJpegStateCreate)
SUCCEEDS(nvjpegJpegStateDestroy)
SUCCEEDS(nvjpegJpegStreamCreate)
SUCCEEDS(nvjpegJpegStreamDestroy)
SUCCEEDS(nvjpegJpegStreamParse)
SUCCEEDS(nvjpegJpegStreamParseHeader)
SUCCEEDS(nvjpegStateAttachDeviceBuffer)
SUCCEEDS(nvjpegStateAttachPinnedBuffer)

int nvjpegGetProperty(int property, int* value) { return *value = property == 0 ? 13 : 0, 0; }

int nvjpegGetHardwareDecoderInfo(void*, int* engines, int* cores) { return *engines = 3, *cores = 1, 0; }

int nvjpegDecodeJpegDevice() {
    char const* status = getenv("MOCK_STATUS");
    return status ? atoi(status) : 0;
}

// The hardware takes a while, so that other decoders have to wait for it.
int nvjpegDecodeBatched() { return usleep(50000), nvjpegDecodeJpegDevice(); }
}
