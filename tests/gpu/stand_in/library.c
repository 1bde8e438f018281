/* Stands in for libamdhip64 in a Python process. HIP's own header checks each signature here.
   RUNTIME is the path of runtime.py, which does the work. */
#define _GNU_SOURCE
#define __HIP_PLATFORM_AMD__
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int PyGILState_Ensure(void);
void PyGILState_Release(int);
int PyRun_SimpleStringFlags(const char *, void *);

typedef uint64_t Word;
static int (*handler)(const char *, const Word *);

static hipError_t forward(const char *name, const Word *arguments) {
  if (!handler) {
    char code[4096];
    snprintf(code, sizeof code, "__import__('runpy').run_path('%s')['attach'](%llu)", RUNTIME,
             (unsigned long long)&handler);
    int state = PyGILState_Ensure();
    PyRun_SimpleStringFlags(code, NULL);
    PyGILState_Release(state);
  }
  return handler(name, arguments);
}
#define FORWARD(...) { return forward(__func__, (Word[12]){__VA_ARGS__}); }
#define W (Word)

hipError_t hipMalloc(void **to, size_t size) FORWARD(W to, size)
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, const void *from, size_t size) FORWARD(W to, W from, size)
hipError_t hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t size) FORWARD(W to, W from, size)
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size, hipStream_t stream)
  FORWARD(W to, W from, size)
hipError_t hipModuleLoadData(hipModule_t *module, const void *image) FORWARD(W module, W image)
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name)
  FORWARD(W function, W module, W name)
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz, unsigned x,
                                 unsigned y, unsigned z, unsigned lds, hipStream_t stream, void **parameters,
                                 void **extra) FORWARD(W function, gx, gy, gz, x, y, z, lds, W parameters)
hipError_t hipDeviceSynchronize(void) FORWARD(0)
hipError_t hipEventCreate(hipEvent_t *event) FORWARD(W event)
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) FORWARD(W event)
hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop)
  FORWARD(W milliseconds, W start, W stop)

hipError_t hipGetDeviceCount(int *count) { *count = 1; return hipSuccess; }
hipError_t hipSetDevice(int device) { return device ? hipErrorInvalidDevice : hipSuccess; }
hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device) {
  snprintf(name, size, "the emulator");
  return hipSuccess;
}
const char *hipGetErrorName(hipError_t error) {
  return error == hipErrorNoBinaryForGpu ? "hipErrorNoBinaryForGpu" : "hipErrorInvalidValue";
}

/* Only Triton's driver needs the rest. */
const char *hipGetErrorString(hipError_t error) { return hipGetErrorName(error); }
hipError_t hipGetLastError(void) { return hipSuccess; }
hipError_t hipDriverGetVersion(int *version) { *version = HIP_VERSION; return hipSuccess; }
hipError_t hipModuleUnload(hipModule_t module) { return hipSuccess; }
hipError_t hipModuleLoadDataEx(hipModule_t *module, const void *image, unsigned count, hipJitOption *options,
                               void **values) { return forward("hipModuleLoadData", (Word[12]){W module, W image}); }
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz,
                                            unsigned x, unsigned y, unsigned z, unsigned lds,
                                            hipStream_t stream, void **parameters) { return hipErrorNotSupported; }
hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t function) {
  *value = attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
  return hipSuccess;
}
hipError_t hipPointerGetAttribute(void *data, hipPointer_attribute attribute, hipDeviceptr_t pointer) {
  *(hipDeviceptr_t *)data = pointer;
  return attribute == HIP_POINTER_ATTRIBUTE_DEVICE_POINTER ? hipSuccess : hipErrorInvalidValue;
}
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  *properties = (hipDeviceProp_t){.gcnArchName = "gfx942:sramecc+:xnack-", .warpSize = 64, .sharedMemPerBlock = 65536};
  return hipSuccess;
}
hipError_t hipGetProcAddress(const char *name, void **function, int version, uint64_t flags,
                             hipDriverProcAddressQueryResult *status) {
  Dl_info own;
  dladdr(&handler, &own);
  *function = strcmp(name, "hipGetDeviceProperties") ? dlsym(dlopen(own.dli_fname, RTLD_LAZY), name)
                                                     : (void *)hipGetDeviceProperties;
  return *function ? hipSuccess : hipErrorInvalidValue;
}
