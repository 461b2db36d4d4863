// Checks that a baseline JPEG file's data holds as many minimum coded units (MCUs) as its header promises.
// After a change, regenerate check.ptx with `UPDATE_PTX=1 cargo xtask test -p dynload-classify`.
//
// Huffman codes vary in length, so a thread cannot know where the first code of its chunk starts. It
// guesses, and walks to the chunk's end. In each further round, a chunk is walked again if the previous
// chunk now ends elsewhere. The first chunk starts right, so all are right once nothing changes. That takes
// few rounds, because a wrong walk soon falls into step with the right one.

constexpr int CHUNKS = 512, MIN_CHUNK_BITS = 2048, TABLE_SIZE = 16 + 256;

// Codes are looked up by the next 11 bits. Longer codes nearly always start with six ones, and then all 16
// bits are used. A search for the code would hold up a whole warp.
constexpr int SHORT_BITS = 11, FIRST_LONG = 0xfc00, LONG_CODES = 0x10000 - FIRST_LONG;
constexpr int CODES = LONG_CODES + (1 << SHORT_BITS);

// The data between two restart markers. `file` is what `Scan::copy_to` wrote, and starts with four tables.
struct Interval {
    unsigned const* file;
    bool* failed;
    int start, end, mcus;
    short luma_blocks, blocks;
};

// A code's length, which is 0 if there is no such code, and its symbol.
struct alignas(2) Code {
    unsigned char length, symbol;
};

// A place in the data, and in the MCU that is being read there.
struct Position {
    int bit;
    short block, coefficient;
};

struct Chunk {
    Position start, end;
    int mcus;
    bool is_due, is_invalid;
};

__shared__ unsigned char tables[4][TABLE_SIZE];
__shared__ Code codes[4][CODES];
__shared__ Chunk chunks[CHUNKS];

// Finds the code with which these 16 bits start. The codes of one length are consecutive numbers.
__device__ Code find_code(unsigned char const* table, int bits, int max_length) {
    int first_code = 0, first_symbol = 16;
#pragma unroll 1
    for (int length = 1; length <= max_length; ++length) {
        int count = table[length - 1], index = (bits >> (16 - length)) - first_code;
        if (index < count) return {(unsigned char)length, table[first_symbol + index]};
        first_code = (first_code + count) << 1;
        first_symbol += count;
    }
    return {0, 0};
}

// Walks a chunk from its start until it reaches or passes the bit `limit`.
__device__ void walk(Interval const& interval, Chunk& chunk, int limit) {
    auto word = [&](int index) -> unsigned long long { return __byte_perm(interval.file[index], 0, 0x0123); };
    int bit = chunk.start.bit, block = chunk.start.block, coefficient = chunk.start.coefficient;
    int end = 8 * interval.end, mcus = 0, loaded = bit / 32;
    bool is_invalid = false;
    unsigned long long two_words = bit < limit ? word(loaded) << 32 | word(loaded + 1) : 0;
    while (bit < limit) {
        if (bit / 32 > loaded) two_words = two_words << 32 | word(++loaded + 1);
        int bits = two_words << (bit % 32) >> 48;
        int table = (block < interval.luma_blocks ? 0 : 2) + (coefficient > 0);
        Code code = codes[table][bits >= FIRST_LONG ? bits - FIRST_LONG : LONG_CODES + (bits >> (16 - SHORT_BITS))];
        if (code.length == 0) code = find_code(tables[table], bits, 16);

        // A symbol is a number of zeros to skip and the length of a value. An AC symbol of 0 ends the block.
        coefficient = coefficient > 0 && code.symbol == 0 ? 64 : coefficient + code.symbol / 16 + 1;
        if (code.length == 0 || coefficient > 64) {
            // The last byte ends with padding.
            if (end - bit < 8) break;
            is_invalid = true;
            code.length = 16;
        }
        bit += code.length + code.symbol % 16;
        if (coefficient >= 64) {
            coefficient = 0;
            block = block + 1 < interval.blocks ? block + 1 : 0;
            mcus += block == 0 && bit <= end;
        }
    }
    // After a stop in the padding, no later chunk has anything to read.
    chunk.end = {bit < limit ? end : bit, short(block), short(coefficient)};
    chunk.mcus = mcus;
    chunk.is_invalid = is_invalid;
}

// One block of threads checks one interval.
extern "C" __global__ void check(Interval const* intervals) {
    Interval const interval = intervals[blockIdx.x];
    int const start = 8 * interval.start, end = 8 * interval.end;
    int const size = max((end - start) / CHUNKS + 1, MIN_CHUNK_BITS), count = (end - start + size - 1) / size;

    for (int i = threadIdx.x; i < 4 * TABLE_SIZE; i += blockDim.x) {
        tables[i / TABLE_SIZE][i % TABLE_SIZE] = reinterpret_cast<unsigned char const*>(interval.file)[i];
    }
    __syncthreads();
    for (int i = threadIdx.x; i < 4 * CODES; i += blockDim.x) {
        int table = i % 4, index = i / 4;
        codes[table][index] = index < LONG_CODES
                                  ? find_code(tables[table], FIRST_LONG + index, 16)
                                  : find_code(tables[table], (index - LONG_CODES) << (16 - SHORT_BITS), SHORT_BITS);
    }
    for (int i = threadIdx.x; i < count; i += blockDim.x) chunks[i] = {{start + i * size, 0, 0}, {}, 0, true, false};

    for (bool has_changed = true; __syncthreads_or(has_changed);) {
        for (int i = threadIdx.x; i < count; i += blockDim.x) {
            if (chunks[i].is_due) walk(interval, chunks[i], min(start + (i + 1) * size, end));
        }
        __syncthreads();
        has_changed = false;
        for (int i = threadIdx.x; i < count; i += blockDim.x) {
            Position old = chunks[i].start, now = i > 0 ? chunks[i - 1].end : old;
            chunks[i].start = now;
            chunks[i].is_due = now.bit != old.bit || now.block != old.block || now.coefficient != old.coefficient;
            has_changed |= chunks[i].is_due;
        }
    }

    if (threadIdx.x == 0) {
        int mcus = 0;
        for (int i = 0; i < count; ++i) {
            mcus += chunks[i].mcus;
            if (chunks[i].is_invalid) *interval.failed = true;
        }
        if (mcus != interval.mcus) *interval.failed = true;
    }
}
