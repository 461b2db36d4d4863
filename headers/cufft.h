/* cuFFT, with its multi-GPU and callback API. */
#include <cufft.h>
#include <cufftXt.h>
