/* The inside of a ζ handle: zeta.c fills it, and figures.c reads it. */
#ifndef GDN_NOISE_ZETA_H
#define GDN_NOISE_ZETA_H

#include "kernel/vector.h"
#include "noise/moments.h"
#include "noise/noise.h"

enum { GDN_NOISE_EXAMPLES };

/* What is kept for the whole or for a part, with r its share of the reference, and z = ‖g − r‖². */
typedef struct {
    double reference_norm2;
    double zeta;              /* Σ k z */
    double norm2;             /* Σ k ‖g‖² */
    double along2, across2;   /* the same, of g's components along r and across it */
    double z_mean, z_scatter; /* z's mean and sum of squared deviations, weighted by k² */
} gdn_tally;

struct gdn_noise {
    gdn_handle handle;
    gdn_settings settings;
    gdn_dtype dtype;
    size_t n;
    const gdn_moment_kernels *kernels;
    const gdn_vector_kernels *vector;

    bool has_reference;
    void *reference;
    double *mean, *scatter; /* of g − reference, weighted by k */
    size_t batches;
    double size, size2; /* Σ k and Σ k² */
    gdn_tally whole;

    size_t part_count;
    size_t *ends;
    struct gdn_part {
        gdn_tally tally;
        gdn_projection projection; /* of the batch under way */
        gdn_residual residual;
    } *parts;
    struct gdn_slot {
        size_t part;
        gdn_projection projection;
        gdn_residual residual;
    } *slots;
};

#endif
