/* Stands in for the standard header, so that C++ headers parse alike on every machine. */
#include <cstddef>
