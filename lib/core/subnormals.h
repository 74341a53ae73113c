// Keeps arithmetic away from subnormal floats, on which many x86 cores are a hundred times slower.
#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace plyline {

// While one lives, its thread treats subnormals as zero. The moments of rarely used weights decay into them.
class FlushSubnormals {
public:
    FlushSubnormals(const FlushSubnormals&) = delete;
    FlushSubnormals& operator=(const FlushSubnormals&) = delete;

#ifdef __x86_64__
    FlushSubnormals() { _mm_setcsr(saved_ | kFlushResultsAndOperands); }
    ~FlushSubnormals() { _mm_setcsr(saved_); }

private:
    static constexpr unsigned kFlushResultsAndOperands = 0x8040;

    unsigned saved_ = _mm_getcsr();
#else
    FlushSubnormals() {}
    ~FlushSubnormals() {}
#endif
};

}  // namespace plyline
