/* nvJPEG. */
#include <nvjpeg.h>
