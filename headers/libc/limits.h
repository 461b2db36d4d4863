/* The part of <limits.h> that the vendors' headers use. */
#pragma once
#define INT_MAX __INT_MAX__
#define UINT_MAX (__INT_MAX__ * 2U + 1U)
