/* A handle's state, as a list of named arrays and texts.
 *
 * Each handle has one function that visits its state:
 *
 *     gdn_status gdn_noun_visit(gdn_state *state, gdn_noun **noun);
 *
 * While the state is being written, a visit adds entries to it. While it is being read, the same
 * calls fill the handle from the entries, after the function has made the handle from the visited
 * settings and shape. That one function serves saving, loading and copying; lib/store turns the
 * list into a file and back. What is read may come from any file, so a visit checks each value that
 * it will use as an index or a size, and if it fails the handle is released and *noun is NULL. */
#ifndef GDN_BASE_STATE_H
#define GDN_BASE_STATE_H

#include "base/handle.h"

/* An element type beside the public ones. A text's length counts its final NUL. */
enum { GDN_TEXT = GDN_U64 + 1 };

size_t gdn_element_size(int type);

typedef struct {
    char *name;
    int type;
    size_t length;  /* in elements */
    size_t columns; /* of a matrix, or 0 */
    const void *data;
} gdn_entry;

enum { GDN_NAME_SIZE = 256 };

typedef struct {
    gdn_handle handle; /* its context is the one that handles are made in while reading */
    bool reading;
    bool borrows; /* arrays are not copied in: the state will not outlive the handles */
    char scope[GDN_NAME_SIZE];
    gdn_entry *entries;
    size_t count, capacity;
} gdn_state;

/* An empty state for writing. Release it with gdn_release. */
gdn_status gdn_state_create(gdn_context *context, bool borrows, gdn_state **out);

/* Adds an entry under the current scope. `copy` says whether the state keeps its own data. */
gdn_status gdn_state_add(gdn_state *state, const char *name, int type, size_t length,
                         size_t columns, const void *data, bool copy);

/* The entry of that name under the current scope, or NULL. */
const gdn_entry *gdn_state_find(const gdn_state *state, const char *name);

/* Entries visited from here on are called "<scope><name>.<entry>", until gdn_state_leave is given
 * *outer. */
gdn_status gdn_state_enter(gdn_state *state, const char *name, size_t *outer);
void gdn_state_leave(gdn_state *state, size_t outer);

/* Runs a nested handle's visit under a scope, and returns from the calling function if it fails. */
#define GDN_VISIT_WITHIN(state, name, visit)                                                       \
    do {                                                                                           \
        size_t outer_scope;                                                                        \
        GDN_TRY(gdn_state_enter(state, name, &outer_scope));                                       \
        const gdn_status visited = (visit);                                                        \
        gdn_state_leave(state, outer_scope);                                                       \
        GDN_TRY(visited);                                                                          \
    } while (0)

/* An array that the handle already has room for. Reading checks its type and length. */
gdn_status gdn_visit_array(gdn_state *state, const char *name, int type, size_t length, void *data);
gdn_status gdn_visit_matrix(gdn_state *state, const char *name, int type, size_t rows,
                            size_t columns, void *data);

/* Scalars and texts, which are always copied. A size that is read must not exceed `limit`. A text
 * that is read belongs to the state. */
gdn_status gdn_visit_double(gdn_state *state, const char *name, double *value);
gdn_status gdn_visit_size(gdn_state *state, const char *name, size_t limit, size_t *value);
gdn_status gdn_visit_flag(gdn_state *state, const char *name, bool *value);
gdn_status gdn_visit_text(gdn_state *state, const char *name, const char **text);

/* Settings, as the text "spec". */
gdn_status gdn_visit_settings(gdn_state *state, const gdn_family *family, gdn_settings *settings);

/* A handle's precision and number of weights, as "dtype" and "n". */
gdn_status gdn_visit_shape(gdn_state *state, gdn_dtype *dtype, size_t *n);

/* While reading, checks that an array is there with this type and length, so that a handle is not
 * allocated on a file's word alone. */
gdn_status gdn_state_expect(const gdn_state *state, const char *name, int type, size_t length);

#endif
