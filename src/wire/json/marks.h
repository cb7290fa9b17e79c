/* Finds the bytes that matter in a block of text, one bit for each, with each instruction set. */
#ifndef KERNAV_WIRE_JSON_MARKS_H
#define KERNAV_WIRE_JSON_MARKS_H

#include "base/bytes.h"

enum { MARK_BLOCK_BYTES = 32 };

/* Setting this bit turns '[' into '{' and ']' into '}'. */
enum { BRACKET_FOLD = 0x20, LAST_CONTROL = 0x1f };

enum mark_set {
    MARKS_IN_STRING,    /* quotes and backslashes */
    MARKS_IN_CONTAINER, /* quotes and brackets */
    MARKS_IN_WORD,      /* quotes, brackets, commas and control bytes */
    MARKS_IN_MEMBER,    /* those of a string and of a word */
};

typedef uint32_t mark_finder(const char *block, enum mark_set set);

ALWAYS_INLINE bool is_mark(uint8_t byte, enum mark_set set)
{
    if (set == MARKS_IN_STRING) {
        return byte == '"' || byte == '\\';
    }
    const bool structural = byte == '"' || (byte | BRACKET_FOLD) == '{' || (byte | BRACKET_FOLD) == '}';
    return structural || (set >= MARKS_IN_WORD && (byte == ',' || byte <= LAST_CONTROL)) ||
           (set == MARKS_IN_MEMBER && byte == '\\');
}

static inline uint32_t marks_of_bytes(const char *bytes, size_t count, enum mark_set set)
{
    uint32_t marks = 0;
    for (size_t i = 0; i < count; i++) {
        marks |= (uint32_t)is_mark((uint8_t)bytes[i], set) << i;
    }
    return marks;
}

static inline uint32_t marks_plain(const char *block, enum mark_set set)
{
    return marks_of_bytes(block, MARK_BLOCK_BYTES, set);
}

#if defined(__x86_64__)

#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2,bmi")))

ALWAYS_INLINE __m128i sse2_equal(__m128i bytes, char byte)
{
    return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte));
}

ALWAYS_INLINE uint32_t sse2_half(const char *half, enum mark_set set)
{
    const __m128i bytes = _mm_loadu_si128((const __m128i *)half);
    const __m128i folded = bytes | _mm_set1_epi8(BRACKET_FOLD);
    __m128i marks = sse2_equal(bytes, '"');
    if (set == MARKS_IN_STRING || set == MARKS_IN_MEMBER) {
        marks |= sse2_equal(bytes, '\\');
    }
    if (set != MARKS_IN_STRING) {
        marks |= sse2_equal(folded, '{') | sse2_equal(folded, '}');
    }
    if (set >= MARKS_IN_WORD) {
        marks |= sse2_equal(bytes, ',') | sse2_equal(bytes | _mm_set1_epi8(LAST_CONTROL), LAST_CONTROL);
    }
    return (uint32_t)_mm_movemask_epi8(marks);
}

static inline uint32_t marks_sse2(const char *block, enum mark_set set)
{
    return sse2_half(block, set) | sse2_half(block + 16, set) << 16;
}

/* Read from memory that the compiler cannot see into, or GCC would build each constant anew for every member. */
WITH_AVX2 ALWAYS_INLINE __m256i avx2_all(uint8_t byte)
{
#define ROW(byte) [byte] = {(byte)*EACH_BYTE, (byte)*EACH_BYTE, (byte)*EACH_BYTE, (byte)*EACH_BYTE }
#define EACH_BYTE INT64_C(0x0101010101010101)
    static const __m256i rows[] = {ROW(LAST_CONTROL), ROW(BRACKET_FOLD), ROW('"'), ROW(','),
                                   ROW('\\'),         ROW('{'),          ROW('}')};
#undef EACH_BYTE
#undef ROW
    const __m256i *hidden = rows;
    __asm__("" : "+r"(hidden));
    return hidden[byte];
}

WITH_AVX2 ALWAYS_INLINE __m256i avx2_equal(__m256i bytes, uint8_t byte)
{
    return _mm256_cmpeq_epi8(bytes, avx2_all(byte));
}

WITH_AVX2 static inline uint32_t marks_avx2(const char *block, enum mark_set set)
{
    const __m256i bytes = _mm256_loadu_si256((const __m256i *)block);
    const __m256i folded = bytes | avx2_all(BRACKET_FOLD);
    __m256i marks = avx2_equal(bytes, '"');
    if (set == MARKS_IN_STRING || set == MARKS_IN_MEMBER) {
        marks |= avx2_equal(bytes, '\\');
    }
    if (set != MARKS_IN_STRING) {
        marks |= avx2_equal(folded, '{') | avx2_equal(folded, '}');
    }
    if (set >= MARKS_IN_WORD) {
        marks |= avx2_equal(bytes, ',') | avx2_equal(bytes | avx2_all(LAST_CONTROL), LAST_CONTROL);
    }
    return (uint32_t)_mm256_movemask_epi8(marks);
}

#elif defined(__aarch64__)

#include <arm_neon.h>

ALWAYS_INLINE uint8x16_t neon_equal(uint8x16_t bytes, uint8_t byte)
{
    return vceqq_u8(bytes, vdupq_n_u8(byte));
}

/* Each marked byte becomes the bit of its place among eight. */
ALWAYS_INLINE uint8x16_t neon_half(const char *half, enum mark_set set)
{
    const uint8x16_t bytes = vld1q_u8((const uint8_t *)half);
    const uint8x16_t folded = bytes | vdupq_n_u8(BRACKET_FOLD);
    uint8x16_t marks = neon_equal(bytes, '"');
    if (set == MARKS_IN_STRING || set == MARKS_IN_MEMBER) {
        marks |= neon_equal(bytes, '\\');
    }
    if (set != MARKS_IN_STRING) {
        marks |= neon_equal(folded, '{') | neon_equal(folded, '}');
    }
    if (set >= MARKS_IN_WORD) {
        marks |= neon_equal(bytes, ',') | vcleq_u8(bytes, vdupq_n_u8(LAST_CONTROL));
    }
    return marks & vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
}

static inline uint32_t marks_neon(const char *block, enum mark_set set)
{
    uint8x16_t sums = vpaddq_u8(neon_half(block, set), neon_half(block + 16, set));
    sums = vpaddq_u8(sums, sums);
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(vreinterpretq_u32_u8(sums), 0);
}

#endif

#endif
