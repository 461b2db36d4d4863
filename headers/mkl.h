/* MKL's Fourier transforms, and its service functions. */
#include <mkl_dfti.h>
#include <mkl_service.h>

/* MKL returns statuses as MKL_LONG. The generator makes a type of its own of this. */
typedef MKL_LONG Status;

/* MKL_LONG is a macro, which bindgen would not name. */
#undef MKL_LONG
typedef long MKL_LONG;
