/* Saving and loading solvers. */
#include "store/archive.h"

#include "solve/solver.h"

static gdn_status visit(gdn_state *state, void *handle, void *out) {
    gdn_solver *solver = handle;
    return gdn_solver_visit(state, state->reading ? out : &solver);
}

static const gdn_noun noun = {"solver", visit};

gdn_status gdn_archive_add_solver(gdn_archive *archive, const char *name,
                                  const gdn_solver *solver) {
    return gdn_archive_add(archive, name, &noun, solver);
}

gdn_status gdn_archive_read_solver(const gdn_archive *archive, const char *name, gdn_solver **out) {
    GDN_NEED_OUT(out);
    return gdn_archive_read(archive, name, &noun, (void *)out);
}
