/* The inside of an archive, and the calls on which each noun's saving and loading are built. A noun
 * has a file of its own here, so that a static program links only the nouns that it saves. */
#ifndef GDN_STORE_ARCHIVE_H
#define GDN_STORE_ARCHIVE_H

#include "base/state.h"

#include <gdn/archive.h>

/* A handle called NAME is saved as entries called "NAME.⋯", among them this text: its noun. */
#define GDN_NOUN_ENTRY "gdn_handle"

typedef struct {
    const char *name;
    /* Runs the noun's visit: on `handle` while writing, and into `out` while reading. */
    gdn_status (*visit)(gdn_state *state, void *handle, void *out);
} gdn_noun;

typedef struct {
    const char *name, *kind;
    gdn_entry *entries; /* an array's or a text's one, or all those of a loaded handle */
    size_t count;
    bool is_handle;
    const gdn_noun *noun; /* these two are set for a handle that was added */
    void *handle;
} gdn_item;

struct gdn_archive {
    gdn_handle handle;
    gdn_state *loaded; /* owns the entries that came from a file; may be NULL */
    gdn_item *items;
    size_t count, capacity;
};

/* Appends an item as it is. */
gdn_status gdn_archive_append(gdn_archive *archive, gdn_item item);

/* Adds an item's entries, as they are now, to a state that is being written and that borrows. */
gdn_status gdn_item_write(const gdn_item *item, gdn_state *state);

gdn_status gdn_archive_add(gdn_archive *archive, const char *name, const gdn_noun *noun,
                           const void *handle);
gdn_status gdn_archive_read(const gdn_archive *archive, const char *name, const gdn_noun *noun,
                            void *out);

/* A file with one handle, under its noun's name. */
gdn_status gdn_save(const gdn_noun *noun, const void *handle, const char *path);
gdn_status gdn_load(gdn_context *context, const gdn_noun *noun, const char *path, void *out);

#endif
