/* Stands in for CUDA's header, of which TensorRT's need only two handles. */
#pragma once

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
