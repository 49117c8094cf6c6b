/* usage: fma_peak
 *
 * The float32 multiply-adds a second that one core can do, in its widest registers. */
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { CHAINS = 12, ROUNDS = 1 << 20 };

/* Independent chains, more than the latency of a multiply-add times the units that do them. */
#define DEFINE_CHAINS(name, lanes)                                                                 \
    static double name(float factor) {                                                             \
        float sums[CHAINS * (lanes)], total = 0;                                                   \
        for (int i = 0; i < CHAINS * (lanes); i++)                                                 \
            sums[i] = (float)i;                                                                    \
        for (int round = 0; round < ROUNDS; round++) {                                             \
            _Pragma("GCC unroll 12") for (int chain = 0; chain < CHAINS; chain++) {                \
                _Pragma("GCC unroll 1") for (int lane = 0; lane < (lanes); lane++)                 \
                    sums[chain * (lanes) + lane] = fmaf(sums[chain * (lanes) + lane], factor, 1);  \
            }                                                                                      \
        }                                                                                          \
        for (int i = 0; i < CHAINS * (lanes); i++)                                                 \
            total += sums[i];                                                                      \
        return total > 0 ? (double)ROUNDS * CHAINS * (lanes) : 0;                                  \
    }

#ifdef __x86_64__
[[gnu::target("avx512f,fma")]] static double widest(float factor);
[[gnu::target("avx2,fma")]] static double wide(float factor);
DEFINE_CHAINS(widest, 16)
DEFINE_CHAINS(wide, 8)
#endif
DEFINE_CHAINS(narrow, 4)

int main(int count, char **) {
    double (*chains)(float) = narrow;
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma"))
        chains = __builtin_cpu_supports("avx512f") ? widest : wide;
#endif
    double best = 0;
    for (int trial = 0; trial < 50; trial++) {
        const clock_t start = clock();
        const double done = chains(0.5F / (float)(count + trial));
        best = fmax(best, done * CLOCKS_PER_SEC / (double)(clock() - start));
    }
    printf("multiply_adds %.6g\n", best);
    return 0;
}
