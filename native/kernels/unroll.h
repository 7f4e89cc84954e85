// DET_UNROLL unrolls the next loop whole, which lets the arrays that it indexes live in registers.
#pragma once

#ifdef __CUDACC__
#define DET_UNROLL _Pragma("unroll")
#define DET_UNROLL_BY_4
#else
#define DET_UNROLL _Pragma("GCC unroll 32")
#define DET_UNROLL_BY_4 _Pragma("GCC unroll 4")
#endif
