/* A list of distinct names: one block of text, and a hash table over it. Each name belongs to a
 * group, and may be repeated in another, so one list holds the categories of every column. */
#ifndef GDN_MODEL_NAMES_H
#define GDN_MODEL_NAMES_H

#include "base/handle.h"

typedef struct {
    uint32_t start, group;
} gdn_name;

typedef struct {
    uint32_t hash, number; /* the index plus 1, or 0 in an empty slot */
} gdn_name_slot;

/* All zero is the empty list. Its memory belongs to the handle that is given to gdn_names_add. */
typedef struct {
    char *text; /* each name and its NUL, in order */
    size_t text_length, text_capacity;
    gdn_name *names;
    size_t count, capacity;
    gdn_name_slot *slots; /* 2 × capacity, which is a power of two */
} gdn_names;

/* The name's index, or −1. */
int32_t gdn_names_find(const gdn_names *list, size_t group, const char *name);

/* Appends a name that is not there yet. On failure the list is as it was. */
gdn_status gdn_names_add(void *owner, gdn_names *list, size_t group, const char *name);

static inline const char *gdn_names_at(const gdn_names *list, size_t index) {
    return list->text + list->names[index].start;
}

#endif
