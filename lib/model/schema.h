/* The inside of a schema. */
#ifndef GDN_MODEL_SCHEMA_H
#define GDN_MODEL_SCHEMA_H

#include "base/state.h"
#include "model/names.h"

#include <gdn/schema.h>

enum { GDN_NAME_LISTS = GDN_NAMES_FIELDS + 1 };

enum { GDN_CENTRE, GDN_SCALE, GDN_FILL, GDN_TARGET_CENTRE, GDN_TARGET_SCALE, GDN_SCHEMA_ARRAYS };

/* A column of categories. Its inputs and its names are each one run. */
typedef struct {
    size_t column, first_input, first_name, count;
} gdn_categories;

struct gdn_schema {
    gdn_handle handle;
    gdn_settings settings;
    size_t columns, inputs;
    double unit;
    gdn_names lists[GDN_NAME_LISTS];
    gdn_names category_names; /* grouped by column */
    gdn_categories *categories;
    size_t categorical;                /* how many columns have categories */
    double *arrays[GDN_SCHEMA_ARRAYS]; /* NULL until written */
};

extern const gdn_family gdn_schema_family;

gdn_status gdn_schema_visit(gdn_state *state, gdn_schema **schema);

/* The part of a model's visit that covers its schema, if it has one. */
gdn_status gdn_model_visit_schema(gdn_state *state, gdn_model *model);

/* Refuses input that is not known to be encoded, if the schema standardizes. Takes NULL. */
gdn_status gdn_schema_admit(const gdn_schema *schema, bool encoded);

#endif
