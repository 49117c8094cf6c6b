/* Jacobi's method: sweeps of plane rotations, each of which zeroes one pair of entries off the
 * diagonal (Golub and Van Loan 2013). */
#include "solve/spectrum.h"

enum { MAX_SWEEPS = 50 };

static void rotate(size_t count, size_t stride, double *x, double *y, double cosine, double sine) {
    for (size_t i = 0; i < count * stride; i += stride) {
        const double old = x[i];
        x[i] = cosine * old - sine * y[i];
        y[i] = sine * old + cosine * y[i];
    }
}

/* Returns whether any entry was above `negligible`. */
static bool sweep(size_t size, double *a, double *vectors, double negligible) {
    bool rotated = false;
    for (size_t p = 0; p < size; p++) {
        for (size_t q = p + 1; q < size; q++) {
            if (fabs(a[p * size + q]) <= negligible)
                continue;
            const double ratio = (a[q * size + q] - a[p * size + p]) / (2 * a[p * size + q]);
            const double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(1 + ratio * ratio));
            const double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
            rotate(size, 1, a + p * size, a + q * size, cosine, sine);
            rotate(size, size, a + p, a + q, cosine, sine);
            rotate(size, 1, vectors + p * size, vectors + q * size, cosine, sine);
            a[p * size + q] = a[q * size + p] = 0;
            rotated = true;
        }
    }
    return rotated;
}

static void swap(size_t count, double *x, double *y) {
    for (size_t i = 0; i < count; i++) {
        const double old = x[i];
        x[i] = y[i];
        y[i] = old;
    }
}

void gdn_symmetric_eigen(size_t size, double *matrix, double *values, double *vectors) {
    double largest = 0;
    for (size_t i = 0; i < size * size; i++) {
        largest = fmax(largest, fabs(matrix[i]));
        vectors[i] = i % (size + 1) == 0;
    }
    for (int sweeps = 0; sweeps < MAX_SWEEPS; sweeps++)
        if (!sweep(size, matrix, vectors, DBL_EPSILON * largest))
            break;
    for (size_t i = 0; i < size; i++)
        values[i] = matrix[i * size + i];
    for (size_t i = 0; i < size; i++) {
        size_t top = i;
        for (size_t j = i + 1; j < size; j++)
            top = values[j] > values[top] ? j : top;
        swap(1, values + i, values + top);
        swap(size, vectors + i * size, vectors + top * size);
    }
}
