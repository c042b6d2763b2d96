/* A peer in plain C: NETS nets side by side, left to the compiler's vectoriser.
 *
 * It is compiled for one shape: INPUTS (with the bias's 1), HIDDEN, OUTPUTS, NETS and LOGISTIC are defined outside.
 * The nets are the innermost axis. A single net has its hidden units there instead, padded to whole vectors.
 */
#include <string.h>

#define EACH(i, count) for (int i = 0; i < (count); i++)
#define ALIGNED _Alignas(64)

#if NETS == 1
#define UNITS ((HIDDEN + 7) / 8 * 8)
#else
#define UNITS HIDDEN
#endif

typedef struct {
    ALIGNED float first[INPUTS][UNITS * NETS];
    ALIGNED float second[OUTPUTS][UNITS * NETS];
    ALIGNED float bias[OUTPUTS * NETS];
} Weights;

Weights best; /* visible outside, so that the compiler cannot drop the copying */

/* The same fraction as our trainers', which is far quicker than libm's. */
static inline float fast_tanh(float z) {
    z = z < 5.04f ? z : 5.04f;
    z = z > -5.04f ? z : -5.04f;
    float square = z * z;
    return z * (1489.176f + square * (152.613f + square)) / (1489.176f + square * (648.6076f + square * 19.11092f));
}

static inline float unit(float z) { return LOGISTIC ? 0.5f + 0.5f * fast_tanh(0.5f * z) : fast_tanh(z); }
static inline float slope(float y) { return LOGISTIC ? y - y * y : 1 - y * y; }

static inline void answer(const Weights *restrict w, const float *restrict x, float *restrict hidden,
                          float *restrict y) {
#if INPUTS <= 12 || NETS > 1
    EACH(i, UNITS * NETS) {
        float z = w->first[INPUTS - 1][i];
#pragma GCC unroll 72
        EACH(j, INPUTS - 1) z += x[j] * w->first[j][i];
        hidden[i] = unit(z);
    }
#else
    ALIGNED float z[UNITS] = {0};
    EACH(j, INPUTS) EACH(i, UNITS) z[i] += x[j] * w->first[j][i];
    EACH(i, UNITS) hidden[i] = i < HIDDEN ? unit(z[i]) : 0;
#endif
    EACH(m, OUTPUTS) EACH(n, NETS) {
        float z = w->bias[m * NETS + n];
#if NETS > 1
#pragma GCC unroll 72
#endif
        EACH(k, UNITS) z += hidden[k * NETS + n] * w->second[m][k * NETS + n];
        y[m * NETS + n] = z;
    }
    EACH(i, OUTPUTS * NETS) y[i] = unit(y[i]);
}

static inline void learn(Weights *restrict w, const float *restrict x, const float *restrict target, float rate) {
    ALIGNED float hidden[UNITS * NETS], deltas[OUTPUTS * NETS];
    answer(w, x, hidden, deltas);
    EACH(i, OUTPUTS * NETS) {
        deltas[i] = rate * (target[i] - deltas[i]) * slope(deltas[i]);
        w->bias[i] += deltas[i];
    }
    EACH(k, UNITS) EACH(n, NETS) {
        int i = k * NETS + n;
        float blame = 0, activation = hidden[i];
#pragma GCC unroll 16
        EACH(m, OUTPUTS) {
            blame += deltas[m * NETS + n] * w->second[m][i];
            w->second[m][i] += deltas[m * NETS + n] * activation;
        }
        hidden[i] = blame *= slope(activation);
#if FUSED
#pragma GCC unroll 72
        EACH(j, INPUTS) w->first[j][i] += (j + 1 < INPUTS ? x[j] : 1) * blame;
#endif
    }
#if !FUSED
    EACH(j, INPUTS) EACH(i, UNITS * NETS) w->first[j][i] += x[j] * hidden[i];
#endif
}

/* Training rows come first in `x` and `targets`. Keeps each net's best weights. Returns the first's lowest error. */
float train(const float *first, const float *second, const float *bias, const float *x, const float *targets,
            const int *orders, int epochs, int training_rows, int all_rows, float rate) {
    static Weights w;
    ALIGNED float hidden[UNITS * NETS], y[OUTPUTS * NETS], errors[NETS], lowest[NETS];
    memset(&w, 0, sizeof w);
    EACH(j, INPUTS) memcpy(w.first[j], first + j * HIDDEN * NETS, sizeof(float) * HIDDEN * NETS);
    EACH(m, OUTPUTS) memcpy(w.second[m], second + m * HIDDEN * NETS, sizeof(float) * HIDDEN * NETS);
    memcpy(w.bias, bias, sizeof w.bias);
    EACH(n, NETS) lowest[n] = 1e30f;
    EACH(epoch, epochs) {
        const int *order = orders + epoch * training_rows;
        EACH(at, training_rows) learn(&w, x + order[at] * INPUTS, targets + order[at] * OUTPUTS * NETS, rate);
        EACH(n, NETS) errors[n] = 0;
        for (int row = training_rows; row < all_rows; row++) {
            answer(&w, x + row * INPUTS, hidden, y);
            EACH(m, OUTPUTS) EACH(n, NETS) {
                float miss = targets[(row * OUTPUTS + m) * NETS + n] - y[m * NETS + n];
                errors[n] += miss * miss;
            }
        }
        const float *now = (const float *)&w;
        float *kept = (float *)&best;
        EACH(i, (int)(sizeof w / sizeof(float)) / NETS) EACH(n, NETS) {
            kept[i * NETS + n] = errors[n] < lowest[n] ? now[i * NETS + n] : kept[i * NETS + n];
        }
        EACH(n, NETS) lowest[n] = errors[n] < lowest[n] ? errors[n] : lowest[n];
    }
    return lowest[0] / (all_rows - training_rows);
}
