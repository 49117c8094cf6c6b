#include "names.h"

#include "console.h"
#include "figures.h"
#include "read/read.h"
#include "spec.h"

const char *input_name(const gdn_model *model, size_t input) {
    const gdn_schema *schema = gdn_model_schema(model);
    size_t column;
    const char *category;
    require(gdn_schema_input(schema, input, &column, &category));
    const char *name = gdn_schema_name(schema, GDN_NAMES_COLUMNS, column);
    const size_t width = (size_t)schema_figure(schema, "width");
    if (!name && width > 0 && schema_figure(schema, "channels") <= 1)
        return formatted("pixel %zu,%zu", column / width + 1, column % width + 1);
    if (!name) {
        const bool indexed = schema_figure(schema, "format") == FORMAT_LIBSVM;
        name =
            formatted("%zu", column + (indexed ? (size_t)schema_figure(schema, "index_base") : 1));
    }
    return category ? formatted("%s=%s", name, category) : name;
}

const char *output_name(const gdn_model *model, size_t output) {
    if (spec_is(gdn_model_spec(model), "autoencoder"))
        return input_name(model, output);
    const bool classifies = model_figure(model, "classes") > 0;
    const char *name = gdn_schema_name(gdn_model_schema(model),
                                       classifies ? GDN_NAMES_LABELS : GDN_NAMES_TARGETS, output);
    return name ? name : classifies ? formatted("%zu", output) : formatted("y%zu", output + 1);
}
