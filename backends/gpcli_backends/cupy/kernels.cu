// The CUDA kernels. `Backend` in base.py says what each computes, and backend.py launches them.
//
// Blocks have THREADS threads. Row and column numbers are 32 bits wide, and offsets into arrays 64.
// Nothing is included, so NVRTC needs no headers.

typedef long long int64;
typedef unsigned long long uint64;

constexpr int THREADS = 256;
constexpr int TEAM = 16;  // Threads that share a row of a table: 64 floats are one load each.
constexpr int TEAMS = THREADS / TEAM;

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)

__device__ inline int64 thread_number() { return (int64)blockIdx.x * THREADS + threadIdx.x; }

// The two teams of a warp may take different paths.
__device__ inline unsigned team_mask() { return 0xFFFFu << (threadIdx.x & TEAM); }

// N floats that move in one instruction.
template <int N> struct alignas(4 * N) Pack {
    float cell[N];

    __device__ void add(float weight, Pack other) {
        for (int i = 0; i < N; ++i) cell[i] += weight * other.cell[i];
    }
};

__device__ inline bool packs_of_four(int64 width, const float* a, const float* b,
                                     const float* c = nullptr) {
    return width % 4 == 0 && ((uint64)a | (uint64)b | (uint64)c) % 16 == 0;
}

// ---- Sparse times dense

// The sum of values[e] * column[indices[e] * packs] over every `stride`-th entry.
// A zero costs no load.
template <int N>
__device__ Pack<N> weighted_sum(const int* __restrict__ indices, const float* __restrict__ values,
                                int64 first, int64 stop, int stride,
                                const Pack<N>* __restrict__ column, int64 packs) {
    constexpr int IN_FLIGHT = 4;  // Loads issued together, so that their waits overlap.
    Pack<N> total = {};
    for (; first < stop; first += IN_FLIGHT * stride) {
        float weights[IN_FLIGHT];
        int rows[IN_FLIGHT];
        Pack<N> loaded[IN_FLIGHT] = {};
        for (int i = 0; i < IN_FLIGHT; ++i) {
            int64 entry = first + i * stride;
            weights[i] = entry < stop ? values[entry] : 0;
            rows[i] = entry < stop ? indices[entry] : 0;
        }
        for (int i = 0; i < IN_FLIGHT; ++i)
            if (weights[i] != 0) loaded[i] = column[rows[i] * packs];
        for (int i = 0; i < IN_FLIGHT; ++i) total.add(weights[i], loaded[i]);
    }
    return total;
}

// One row of the product, by one team or, if `heavy`, by the whole block, in a fixed order.
template <int N>
__device__ void multiply_row(int64 row, bool heavy, int64 start, int64 stop, const int* indices,
                             const float* values, const float* dense, int64 width, float* out,
                             float scale, const float* base, float base_scale, Pack<N>* partial) {
    int lane = threadIdx.x % TEAM;
    int part = heavy ? threadIdx.x / TEAM : 0;
    int64 packs = width / N;
    for (int64 tile = 0; tile < packs; tile += TEAM) {
        int64 column = tile + lane;
        Pack<N> total = {};
        if (column < packs)
            total = weighted_sum(indices, values, start + part, stop, heavy ? TEAMS : 1,
                                 (const Pack<N>*)dense + column, packs);
        if (heavy) {
            partial[threadIdx.x] = total;
            __syncthreads();  // Every part is written.
            if (part == 0)
                for (int other = 1; other < TEAMS; ++other)
                    total.add(1, partial[other * TEAM + lane]);
            __syncthreads();  // Every part is read.
        }
        if (part == 0 && column < packs) {
            Pack<N> result = {};
            result.add(scale, total);
            if (base) result.add(base_scale, ((const Pack<N>*)base)[row * packs + column]);
            ((Pack<N>*)out)[row * packs + column] = result;
        }
    }
}

// `order` lists the rows, longest first. The first `heavy_rows` get a block, the others a team.
KERNEL product(const int* order, int64 rows, int64 heavy_rows, const int64* starts,
               const int64* ends, const int* indices, const float* values, const float* dense,
               int64 width, float* out, float scale, const float* base, float base_scale) {
    __shared__ Pack<4> fours[THREADS];
    __shared__ Pack<1> ones[THREADS];
    bool heavy = blockIdx.x < heavy_rows;
    int64 place = blockIdx.x;
    if (!heavy) place = heavy_rows + (blockIdx.x - heavy_rows) * TEAMS + threadIdx.x / TEAM;
    if (place >= rows) return;
    int row = order[place];
    if (packs_of_four(width, dense, out, base))
        multiply_row(row, heavy, starts[row], ends[row], indices, values, dense, width, out, scale,
                     base, base_scale, fours);
    else
        multiply_row(row, heavy, starts[row], ends[row], indices, values, dense, width, out, scale,
                     base, base_scale, ones);
}

// A dropped entry keeps its place and becomes zero. `edges` holds int64 if `wide`, else int.
KERNEL keep_edges(int64 count, const float* values, const float* scores, const void* edges,
                  bool wide, float threshold, float* kept) {
    int64 entry = thread_number();
    if (entry >= count) return;
    int64 edge = wide ? ((const int64*)edges)[entry] : ((const int*)edges)[entry];
    kept[entry] = scores[edge] > threshold ? values[entry] : 0;
}

// ---- Pairs of rows

template <int N> __device__ float lane_dot(const float* left, const float* right, int64 width) {
    float total = 0;
    for (int64 column = threadIdx.x % TEAM; column < width / N; column += TEAM) {
        Pack<N> a = ((const Pack<N>*)left)[column], b = ((const Pack<N>*)right)[column];
        for (int i = 0; i < N; ++i) total += a.cell[i] * b.cell[i];
    }
    return total;
}

// out[p] = left[anchors[p / slots]] . right[others[p]]. A team a pair, so no row is too long.
KERNEL dots(int64 pairs, int64 slots, const int* anchors, const int* others, const float* left,
            const float* right, int64 width, float* out, bool add) {
    int64 pair = thread_number() / TEAM;
    if (pair >= pairs) return;
    left += anchors[slots == 1 ? pair : pair / slots] * width;
    right += others[pair] * width;
    float total = packs_of_four(width, left, right) ? lane_dot<4>(left, right, width)
                                                    : lane_dot<1>(left, right, width);
    for (int gap = TEAM / 2; gap > 0; gap /= 2)
        total += __shfl_xor_sync(team_mask(), total, gap);
    if (threadIdx.x % TEAM == 0) out[pair] = add ? out[pair] + total : total;
}

// A thread for each column of each draw.
KERNEL pair_gradients(int64 draws, int64 slots, const int* anchors, const int* others,
                      const float* slopes, const float* table, int64 width, float* out,
                      float anchor_decay, float other_decay) {
    int64 draw = thread_number() / width;
    int64 column = thread_number() % width;
    if (draw >= draws) return;
    int64 anchor = anchors[draw] * width + column;
    float own = table[anchor];
    float total = anchor_decay * own;
    for (int64 pair = draw * slots; pair < (draw + 1) * slots; ++pair) {
        int64 other = others[pair] * width + column;
        float slope = slopes[pair];
        float theirs = table[other];
        total += slope * theirs;
        atomicAdd(out + other, other_decay * theirs + slope * own);
    }
    atomicAdd(out + anchor, total);
}

KERNEL add_rows(int64 cells, const int* rows, const float* values, int64 width, float* out) {
    int64 cell = thread_number();
    if (cell < cells) atomicAdd(out + rows[cell / width] * width + cell % width, values[cell]);
}

// ---- Adam

KERNEL adam(int64 cells, float* weights, float* gradient, float* mean, float* square,
            float keep_mean, float take_mean, float keep_square, float take_square, float rate,
            float epsilon) {
    int64 cell = thread_number();
    if (cell >= cells) return;
    float g = gradient[cell];
    float m = keep_mean * mean[cell] + take_mean * g;
    float v = keep_square * square[cell] + take_square * (g * g);
    weights[cell] -= rate * (m / (sqrtf(v) + epsilon));
    gradient[cell] = 0;
    mean[cell] = m;
    square[cell] = v;
}

// ---- Sampling

constexpr int ITEM_BITS = 32;
constexpr int USER_BITS = 24;

// The top bits of SplitMix64's finaliser.
__device__ inline uint64 random_bits(uint64 key, int64 counter, int count) {
    uint64 bits = key + counter * 0x9E3779B97F4A7C15ull;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ull;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBull;
    return (bits ^ (bits >> 31)) >> (64 - count);
}

// A thread for each item drawn. Slot 0 is the positive.
KERNEL sample(int64 draws, int64 slots, uint64 key, const int* pool, int64 pool_size,
              const int64* starts, const int64* ends, const int* indices, int64 rows,
              int64 columns, int* users, int* items) {
    int64 draw = thread_number() / slots;
    int64 slot = thread_number() % slots;
    if (draw >= draws) return;
    int64 counter = draw * (1 + slots);
    double chance = double(random_bits(key, counter, USER_BITS)) / (1 << USER_BITS);
    int user = pool[int64((draw + chance) * (double(pool_size) / draws))];
    const int* own = indices + starts[user];
    int64 owned = ends[user] - starts[user];
    uint64 choices = slot == 0 ? owned : columns - owned;
    int64 rank = (random_bits(key, counter + 1 + slot, ITEM_BITS) * choices) >> ITEM_BITS;
    if (slot == 0) {
        users[draw] = user;
        items[draw * slots] = rows + own[rank];
        return;
    }
    // Bisect for how many of the user's own items lie below the missing item of this rank.
    int64 below = 0;
    for (int64 above = owned; below < above;) {
        int64 middle = (below + above) / 2;
        if (own[middle] - middle <= rank) below = middle + 1;
        else above = middle;
    }
    items[draw * slots + slot] = rows + rank + below;
}

// ---- Top k

constexpr float LOWEST = -3.402823466e38f;

// Rises with the score and, for equal scores, falls with the column. A key of 0 is never listed.
__device__ inline uint64 sort_key(float score, int64 column) {
    if (!(score >= LOWEST)) return 0;
    unsigned bits = score == 0 ? 0 : __float_as_uint(score);  // -0 ties with +0.
    unsigned rising = bits >> 31 ? ~bits : bits | 1u << 31;  // Negative floats sort backwards.
    return (uint64)rising << 32 | ~(unsigned)column;
}

__device__ inline uint64 larger(uint64 a, uint64 b) { return a > b ? a : b; }

// A block for each row; `top` arrives filled with -1. In a round, each thread keeps the KEPT best
// of its columns. No key that was passed over can reach the `bar`, the largest of the threads' last
// keys, so the keys that do are exactly the next best. That is over 100 of them as a rule: one
// round serves a usual k.
KERNEL top_k(float* scores, int64 width, int64 k, const int* rows, const int64* starts,
             const int64* ends, const int* excluded, int* top) {
    constexpr int KEPT = 4;  // Few enough to stay in registers.
    __shared__ uint64 found[KEPT * THREADS];
    __shared__ uint64 bar;
    __shared__ int count;
    scores += blockIdx.x * width;
    top += blockIdx.x * k;
    if (excluded) {
        int row = rows[blockIdx.x];
        for (int64 entry = starts[row] + threadIdx.x; entry < ends[row]; entry += THREADS)
            scores[excluded[entry]] = __uint_as_float(0xFF800000u);  // Minus infinity.
    }

    uint64 ceiling = ~0ull;
    for (int64 listed = 0; listed < k && ceiling > 0;) {
        if (threadIdx.x == 0) bar = count = 0;
        __syncthreads();  // The round is reset, and the exclusions are written.

        uint64 best[KEPT] = {};
#pragma unroll 4
        for (int64 column = threadIdx.x; column < width; column += THREADS) {
            uint64 key = sort_key(scores[column], column);
            if (key >= ceiling || key <= best[KEPT - 1]) continue;
            for (int i = 0; i < KEPT; ++i) {
                uint64 held = best[i];
                best[i] = larger(held, key);
                key = held < key ? held : key;
            }
        }
        uint64 last = best[KEPT - 1];
        for (int gap = TEAM / 2; gap > 0; gap /= 2)
            last = larger(last, __shfl_xor_sync(team_mask(), last, gap));
        if (threadIdx.x % TEAM == 0) atomicMax(&bar, last);
        __syncthreads();  // The bar is set.

        for (int i = 0; i < KEPT; ++i)
            if (best[i] >= larger(bar, 1)) found[atomicAdd(&count, 1)] = best[i];
        __syncthreads();  // The keys are gathered.

        for (int own = threadIdx.x; own < count; own += THREADS) {
            int ahead = 0;
            for (int other = 0; other < count; ++other) ahead += found[other] > found[own];
            if (listed + ahead < k) top[listed + ahead] = ~(unsigned)found[own];
        }
        listed += count;
        ceiling = bar;
        __syncthreads();  // The round is read.
    }
}
