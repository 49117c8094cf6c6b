#include "support/cloud.h"

cloud *new_cloud(gdn_dtype dtype, size_t examples, size_t n, uint64_t seed) {
    cloud *points = new_bytes(sizeof *points);
    *points =
        (cloud){dtype, examples, n, new_normal(GDN_F64, examples * n, seed), new_zeros(GDN_F64, n)};
    for (size_t j = 0; j < n; j++)
        points->h[j] = 1 + (double)j / (double)n;
    return points;
}

static gdn_status evaluate(void *user, gdn_request *request) {
    cloud *points = user;
    const gdn_dtype dtype = points->dtype;
    const size_t count = gdn_request_count(request);
    void *gradient = gdn_request_gradient(request);
    double *norms = gdn_request_norms(request), loss = 0;
    for (size_t i = 0; norms && i < count; i++)
        norms[i] = 0;
    for (size_t j = 0; j < points->n; j++) {
        const double w = at(dtype, gdn_request_weights(request), j);
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            const double offset = w - points->x[gdn_request_row(request, i) * points->n + j];
            const double g = points->h[j] * offset;
            loss += g * offset / 2;
            sum += g;
            if (norms)
                norms[i] += dtype == GDN_F32 ? (double)(float)(g * g) : g * g;
        }
        if (gradient)
            put(dtype, gradient, j, sum / (double)count);
    }
    points->evaluated += count;
    gdn_request_set_loss(request, loss / (double)count);
    return GDN_OK;
}

gdn_status create_cloud_objective(gdn_context *context, cloud *points, const char *spec,
                                  gdn_objective **out) {
    return gdn_objective_create(context, new_text("examples=%zu %s", points->examples, spec),
                                points->dtype, points->n, evaluate, points, nullptr, out);
}

gdn_objective *cloud_objective(gdn_context *context, cloud *points, const char *spec) {
    gdn_objective *objective;
    OK(create_cloud_objective(context, points, spec, &objective));
    return objective;
}

double cloud_centre(const cloud *points, size_t j) {
    double sum = 0;
    for (size_t i = 0; i < points->examples; i++)
        sum += points->x[i * points->n + j];
    return sum / (double)points->examples;
}

double cloud_sigma2(const cloud *points, size_t first, size_t count) {
    double sum = 0;
    for (size_t j = first; j < first + count; j++) {
        const double centre = cloud_centre(points, j);
        for (size_t i = 0; i < points->examples; i++)
            sum += pow(points->h[j] * (points->x[i * points->n + j] - centre), 2);
    }
    return sum / (double)points->examples;
}
