/* Checkpoints in your own loop. The weights and the optimizer go in one file, so a run that is cut
 * off goes on from its latest checkpoint, and ends with the same bits as one that never stopped. */
#include "least_squares.h"

#include <unistd.h>

enum { ROWS = 50, N = 8, STEPS = 300, SAVE_EVERY = 50 };

static problem data, batch;

static gdn_optimizer *start_or_resume(const char *path, double *w) {
    gdn_optimizer *optimizer;
    if (access(path, F_OK) != 0) {
        CHECK(gdn_optimizer_create(nullptr, "adam lr=0.05 schedule=cosine period=300", GDN_F64, N,
                                   &optimizer));
        return optimizer;
    }
    gdn_archive *archive;
    CHECK(gdn_archive_load(nullptr, path, &archive));
    CHECK(gdn_archive_read_array(archive, "weights", GDN_F64, N, w));
    CHECK(gdn_archive_read_optimizer(archive, "optimizer", &optimizer));
    gdn_archive_destroy(archive);
    return optimizer;
}

static void train(const char *path, int last_step, double *w) {
    gdn_optimizer *optimizer = start_or_resume(path, w);
    double first_step;
    CHECK(gdn_optimizer_get(optimizer, "step", &first_step));

    /* The archive borrows, so it is filled once, and each save writes the latest values. */
    gdn_archive *checkpoint;
    CHECK(gdn_archive_create(nullptr, &checkpoint));
    CHECK(gdn_archive_add_array(checkpoint, "weights", GDN_F64, N, w));
    CHECK(gdn_archive_add_optimizer(checkpoint, "optimizer", optimizer));

    /* Masks follow from the step's number, so dropout has no state to save. */
    gdn_dropout *dropout;
    CHECK(gdn_dropout_create(nullptr, "p=0.1", &dropout));
    for (int step = (int)first_step; step < last_step; step++) {
        double g[N] = {};
        CHECK(gdn_dropout_apply(dropout, step, GDN_F64, ROWS * N, data.x, batch.x));
        loss(&batch, w, g);
        CHECK(gdn_optimizer_step(optimizer, GDN_F64, N, w, g));
        if ((step + 1) % SAVE_EVERY == 0)
            CHECK(gdn_archive_save(checkpoint, path));
    }
    printf("steps %3g to %3d: loss %.17g\n", first_step, last_step, loss(&data, w, nullptr));
    gdn_dropout_destroy(dropout);
    gdn_archive_destroy(checkpoint);
    gdn_optimizer_destroy(optimizer);
}

int main(int count, char **arguments) {
    EXPECT(count > 0);
    char path[4096];
    snprintf(path, sizeof path, "%s.safetensors", arguments[0]);
    draw_problem(&data, ROWS, N, (double[N]){3, -2, 1}, 0.1, 1);
    batch = data;

    double unbroken[N] = {}, lost[N] = {}, resumed[N] = {};
    remove(path);
    train(path, STEPS, unbroken);
    remove(path);
    train(path, 130, lost);
    train(path, STEPS, resumed);
    remove(path);
    EXPECT(distance(N, unbroken, resumed) == 0 && distance(N, unbroken, lost) > 0);
}
