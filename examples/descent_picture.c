/* Full-batch, mini-batch and online descent on one loss in two weights, beside the noise-free path.
 * Each cone opens around the true gradient by the angle that a batch's gradient typically misses it
 * by. Given a path, this draws them there as SVG. */
#include "example.h"

enum { EXAMPLES = 256, STEPS = 260, CONES = 3, RUNS = 3 };
static constexpr double rate = 0.04;
static constexpr double start[2] = {-2.8, 1.1};

/* Example i has the loss ½ (a − x_i)ᵀ H (a − x_i), where a = (w₀, w₁ − bend·sin w₀) bends the
 * valley. The x_i have mean 0, so the minimum is at the origin. */
static const double curvature[2] = {0.5, 1.7}, bend = 0.6;
static double x[EXAMPLES][2];

static gdn_status valley(void *, gdn_request *request) {
    const double *w = gdn_request_weights(request), count = (double)gdn_request_count(request);
    double *g = gdn_request_gradient(request), loss = 0;
    for (size_t i = 0; i < gdn_request_count(request); i++) {
        const double *centre = x[gdn_request_row(request, i)];
        const double along = w[0] - centre[0], across = w[1] - bend * sin(w[0]) - centre[1];
        loss += (curvature[0] * along * along + curvature[1] * across * across) / 2;
        if (g) {
            g[0] += (curvature[0] * along - bend * cos(w[0]) * curvature[1] * across) / count;
            g[1] += curvature[1] * across / count;
        }
    }
    gdn_request_set_loss(request, loss / count);
    return GDN_OK;
}

typedef struct {
    double apex[2], heading, half_angle;
} cone;

typedef struct {
    const char *name, *colour;
    size_t batch;
    double points[STEPS + 1][2], xi, farthest;
    cone cones[CONES];
} run;

/* A run gets a cone where w₀ first reaches each of these. */
static const double cone_marks[CONES] = {-2.8, -2, -0.95};

static cone measure_cone(gdn_survey *survey, size_t batch, const double *w, const double *full) {
    cone found = {{w[0], w[1]}, atan2(-full[1], -full[0])};
    gdn_noise *noise;
    CHECK(gdn_survey_measure(survey, batch, 400, &noise));
    CHECK(gdn_noise_get(noise, "cone", &found.half_angle));
    gdn_noise_destroy(noise);
    return found;
}

static void descend(gdn_objective *objective, run *self) {
    gdn_trainer *trainer;
    gdn_path *path;
    gdn_flow *flow;
    char spec[64], method[32];
    snprintf(spec, sizeof spec, "batch=%zu epochs=%d seed=4", self->batch, STEPS + 1);
    snprintf(method, sizeof method, "sgd lr=%g", rate);
    CHECK(gdn_trainer_create(nullptr, spec, method, objective, &trainer));
    CHECK(gdn_trainer_set_start(trainer, GDN_F64, 2, start));
    CHECK(gdn_path_create(nullptr, nullptr, GDN_F64, 2, &path));
    CHECK(gdn_flow_create(objective, nullptr, GDN_F64, 2, start, &flow));
    for (int step = 0, cones = 0, stop; step <= STEPS; step++) {
        double *w = self->points[step], full[2], zeta, distance;
        gdn_survey *survey;
        CHECK(gdn_trainer_weights(trainer, GDN_F64, 2, w));
        CHECK(gdn_survey_create(objective, nullptr, GDN_F64, 2, w, &survey));
        CHECK(gdn_survey_gradient(survey, GDN_F64, 2, full));
        CHECK(gdn_survey_expect(survey, "zeta", self->batch, &zeta));
        CHECK(gdn_path_add(path, GDN_F64, 2, w, full, zeta));
        if (cones < CONES && w[0] >= cone_marks[cones])
            self->cones[cones++] = measure_cone(survey, self->batch, w, full);
        gdn_survey_destroy(survey);
        CHECK(gdn_flow_advance(flow, step * rate));
        CHECK(gdn_flow_distance(flow, GDN_F64, 2, w, &distance));
        self->farthest = fmax(self->farthest, distance);
        CHECK(gdn_trainer_step(trainer, &stop));
    }
    CHECK(gdn_path_get(path, "xi", &self->xi));
    gdn_flow_destroy(flow);
    gdn_path_destroy(path);
    gdn_trainer_destroy(trainer);
}

/* Drawing. Colours are mid-tones on no background, so that they show on light and dark pages. */
enum { PANEL = 300, GAP = 12, TOP = 50, HEIGHT = 210, FOOT = 38 };
static constexpr double zoom = 76;
static constexpr double left = -3.15;
static constexpr double top = 1.4;
#define GREY "#848d97"
#define BAND "stroke='" GREY "' stroke-opacity='.45' stroke-width='7' stroke-linecap='round'"

static void add_point(FILE *svg, const double *w) {
    fprintf(svg, "%.1f,%.1f ", (w[0] - left) * zoom, (top - w[1]) * zoom);
}

/* What every panel shows: the contours of the loss, and the noise-free path. */
static void draw_landscape(FILE *svg, gdn_objective *objective) {
    fprintf(svg, "<g id='loss' stroke-opacity='.3' stroke-width='.7' fill-opacity='.02'>\n");
    for (int level = 1; level <= 11; level++) {
        fprintf(svg, "<polygon points='");
        for (int i = 0, corners = 36 + 6 * level; i < corners; i++) {
            const double angle = 6.283185307179586 * i / corners,
                         radius = 0.1 * level + 0.03 * level * level;
            const double along = radius * cos(angle) / sqrt(curvature[0]);
            const double across = radius * sin(angle) / sqrt(curvature[1]);
            add_point(svg, (double[]){along, across + bend * sin(along)});
        }
        fprintf(svg, "'/>\n");
    }
    fprintf(svg, "</g>\n<polyline id='flow' " BAND " points='");
    gdn_flow *flow;
    CHECK(gdn_flow_create(objective, nullptr, GDN_F64, 2, start, &flow));
    for (int i = 0; i <= 50; i++) {
        double w[2];
        CHECK(gdn_flow_advance(flow, 0.006 * i * i));
        CHECK(gdn_flow_weights(flow, GDN_F64, 2, w));
        add_point(svg, w);
    }
    gdn_flow_destroy(flow);
    fprintf(svg, "'/>\n");
}

static void draw_cone(FILE *svg, const cone *self, const char *colour) {
    const double length = 52, dx = length * cos(self->half_angle),
                 dy = length * sin(self->half_angle);
    fprintf(svg, "<g transform='translate(");
    add_point(svg, self->apex);
    fprintf(svg, ") rotate(%.1f)' fill='%s' stroke='%s'>", -self->heading * 57.29578, colour,
            colour);
    fprintf(svg,
            "<path d='M0 0L%.1f %.1fA%g %g 0 0 1 %.1f %.1fZ' fill-opacity='.2' "
            "stroke-opacity='.6' stroke-width='.8'/><circle r='3'/></g>\n",
            dx, -dy, length, length, dx, dy);
}

static void draw_run(FILE *svg, const run *self, int panel) {
    fprintf(svg, "<g transform='translate(%d %d)'>\n", panel * (PANEL + GAP), TOP);
    fprintf(svg, "<text x='4' y='-30' font-size='16' font-weight='600' fill='%s'>%s</text>\n",
            self->colour, self->name);
    fprintf(svg, "<text x='4' y='-11' fill='" GREY "'>%zu example%s a step</text>\n", self->batch,
            self->batch > 1 ? "s" : "");
    fprintf(svg,
            "<text x='%d' y='-30' font-size='16' text-anchor='end' fill='%s'>ξ = %#.2g</text>\n",
            PANEL - 4, self->colour, self->xi);
    fprintf(
        svg,
        "<g clip-path='url(#frame)'><use href='#loss' fill='%s' stroke='%s'/><use href='#flow'/>\n",
        self->colour, self->colour);
    for (int c = 0; c < CONES; c++)
        draw_cone(svg, &self->cones[c], self->colour);
    fprintf(svg, "<polyline stroke='%s' stroke-width='1.5' points='", self->colour);
    for (int step = 0; step <= STEPS; step++)
        add_point(svg, self->points[step]);
    fprintf(svg, "'/></g>\n<path transform='translate(");
    add_point(svg, (double[]){0, 0});
    fprintf(svg, ")' d='M-5 0h10M0-5v10' stroke='" GREY "' stroke-width='1.6'/></g>\n");
}

static void draw(const char *name, gdn_objective *objective, const run *runs) {
    FILE *svg = fopen(name, "w");
    if (!svg)
        give_up(name, "cannot be written");
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' fill='none' "
            "stroke-linejoin='round' font-family='system-ui,Helvetica,Arial,sans-serif' "
            "font-size='13'>\n<title>Three descents of one loss, and their noise</title>\n"
            "<defs><clipPath id='frame'><rect width='%d' height='%d' rx='8'/></clipPath>\n",
            RUNS * (PANEL + GAP) - GAP, TOP + HEIGHT + FOOT, PANEL, HEIGHT);
    draw_landscape(svg, objective);
    fprintf(svg, "</defs>\n");
    for (int r = 0; r < RUNS; r++)
        draw_run(svg, &runs[r], r);
    fprintf(svg,
            "<g transform='translate(112 %d)' fill='" GREY "'><g stroke='" GREY "'>"
            "<path d='M2-4h28' " BAND "/>"
            "<path d='M180-4l28-8a29 29 0 0 1 0 16z' fill-opacity='.2' stroke-width='.8'/>"
            "<path d='M615-4h10m-5-5v10' stroke-width='1.6'/></g>\n"
            "<text x='40'>noise-free path</text>"
            "<text x='218'>noise cone: how far a batch strays from the true gradient</text>"
            "<text x='633'>minimum</text></g>\n</svg>\n",
            TOP + HEIGHT + FOOT - 12);
    if (fclose(svg) != 0)
        give_up(name, "cannot be written");
}

int main(int argc, char **argv) {
    uint64_t state = 1;
    for (size_t i = 0; i < EXAMPLES; i++)
        for (size_t j = 0; j < 2; j++)
            x[i][j] = i % 2 ? -x[i - 1][j] : 0.95 * normal(&state) / curvature[j];
    gdn_objective *objective;
    CHECK(gdn_objective_create(nullptr, "examples=256", GDN_F64, 2, valley, nullptr, nullptr,
                               &objective));

    static run runs[RUNS] = {{"Full batch", "#2f81f7", EXAMPLES},
                             {"Mini-batch", "#1a9e6f", 8},
                             {"Online", "#e0612f", 1}};
    printf("                   xi   farthest from the flow   last cone\n");
    for (run *r = runs; r < runs + RUNS; r++) {
        descend(objective, r);
        printf("%-10s %10.4f %24.3f %7.0f deg\n", r->name, r->xi, r->farthest,
               r->cones[CONES - 1].half_angle * 57.29578);
        EXPECT(r == runs ? r->xi > 0 : r->xi > r[-1].xi && r->farthest > r[-1].farthest);
    }
    if (argc > 1)
        draw(argv[1], objective, runs);
    gdn_objective_destroy(objective);
    return 0;
}
