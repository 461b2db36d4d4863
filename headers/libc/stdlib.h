/* The vendors include <stdlib.h>, but nothing that we bind needs more of it than this. */
#include <stddef.h>
