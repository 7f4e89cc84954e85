#include "cpu/processor.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace det {

#if defined(__x86_64__)

// __builtin_cpu_supports needs a part of the compiler's runtime that Zig does not have.
Processor describeProcessor() {
  const auto hasAll = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned a, b, c, d;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !hasAll(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return {};
  // The registers that the system saves when it switches threads.
  constexpr unsigned kAvxState = 0x06, kAvx512State = 0xe6;
  unsigned saved;
  asm volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return {};
  return {.avx2 = hasAll(saved, kAvxState) && hasAll(b, bit_AVX2),
          .avx512 = hasAll(saved, kAvx512State) && hasAll(c, bit_AVX512VNNI) &&
                    hasAll(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL)};
}

#elif defined(__aarch64__) && defined(__linux__)

Processor describeProcessor() { return {.dotProducts = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0}; }

#elif defined(__aarch64__) && defined(__APPLE__)

Processor describeProcessor() { return {.dotProducts = true}; }

#else

Processor describeProcessor() { return {}; }

#endif

}  // namespace det
