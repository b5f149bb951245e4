#include "base/hash.h"

/* RFC 1321: the integer parts of 2^32 |sin(i + 1)|. */
static const uint32_t md5_sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

static void md5_block(uint32_t state[4], const uint8_t *block)
{
    static const uint8_t rotations[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_word[4] = {0, 1, 5, 0}, word_step[4] = {1, 5, 3, 7};
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], words[16];

    memcpy(words, block, sizeof(words));
    for (unsigned i = 0; i < 64; i++) {
        unsigned round = i / 16, rotation = rotations[round][i % 4];
        uint32_t sum = round == 0   ? (b & c) | (~b & d)
                       : round == 1 ? (d & b) | (~d & c)
                       : round == 2 ? b ^ c ^ d
                                    : c ^ (b | ~d);

        sum += a + md5_sines[i] + words[(first_word[round] + word_step[round] * i) % 16];
        a = d;
        d = c;
        c = b;
        b += sum << rotation | sum >> (32 - rotation);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

uint64_t hash_md5(struct span bytes)
{
    uint32_t state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    uint64_t bits = (uint64_t)bytes.size * 8;
    uint8_t tail[128] = {0};
    struct span block;
    size_t tail_size;

    while (span_take(&bytes, 64, &block))
        md5_block(state, block.data);

    span_read(bytes, 0, tail, bytes.size);
    tail[bytes.size] = 0x80;
    tail_size = bytes.size < 56 ? 64 : 128;
    memcpy(tail + tail_size - 8, &bits, 8);
    for (size_t offset = 0; offset < tail_size; offset += 64)
        md5_block(state, tail + offset);
    return (uint64_t)state[1] << 32 | state[0];
}

uint64_t hash_bytes(uint64_t seed, struct span bytes)
{
    size_t whole = bytes.size & ~(size_t)7;
    uint64_t last = 0;

    seed = hash_mix(seed, bytes.size + 1);
    for (size_t offset = 0; offset < whole; offset += 8)
        seed = hash_mix(seed, span_uint(bytes, offset, 8));
    for (size_t offset = whole; offset < bytes.size; offset++)
        last = last << 8 | bytes.data[offset];
    return hash_mix(seed, last);
}
