/* The regularizers attached to an optimizer or a solver, in the order of attaching. */
#ifndef GDN_REGULARIZE_TERMS_H
#define GDN_REGULARIZE_TERMS_H

#include "regularize/regularizer.h"

typedef struct {
    gdn_term *items;
    size_t count, capacity;
} gdn_terms;

/* Appends a copy, in memory that `owner` owns. Fails if a weight already has a term of its kind. */
gdn_status gdn_terms_add(gdn_terms *terms, void *owner, const gdn_term *term);

/* Takes back all but the first `count`. */
void gdn_terms_truncate(gdn_terms *terms, void *owner, size_t count);

bool gdn_terms_have(const gdn_terms *terms, gdn_term_kind kind);

/* The sum of the penalties at w. */
double gdn_terms_value(const gdn_terms *terms, const gdn_context *context, gdn_dtype dtype,
                       const void *w);

/* A key with a dot is a term's: "l2.alpha" sets that of every l2 and gets that of the first, and
 * "l2[1].alpha" means the second l2 alone. */
bool gdn_is_term_key(const char *key);
gdn_status gdn_terms_get(const gdn_terms *terms, const char *key, double *value);
gdn_status gdn_terms_set(gdn_terms *terms, const char *key, double value);

/* While reading, fills an empty list with terms that fit n weights. */
gdn_status gdn_terms_visit(gdn_state *state, void *owner, size_t n, gdn_terms *terms);

#endif
