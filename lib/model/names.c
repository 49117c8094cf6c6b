#include "model/names.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_NAMES = 1 << 29, FIRST_CAPACITY = 8 };

static uint32_t hash_of(size_t group, const char *name) {
    return (uint32_t)XXH3_64bits_withSeed(name, strlen(name), group);
}

int32_t gdn_names_find(const gdn_names *list, size_t group, const char *name) {
    if (list->count == 0)
        return -1;
    const uint32_t hash = hash_of(group, name);
    const size_t mask = 2 * list->capacity - 1;
    for (size_t at = hash & mask; list->slots[at].number; at = (at + 1) & mask) {
        const size_t index = list->slots[at].number - 1;
        if (list->slots[at].hash == hash && list->names[index].group == group &&
            strcmp(gdn_names_at(list, index), name) == 0)
            return (int32_t)index;
    }
    return -1;
}

static void place(gdn_name_slot *slots, size_t capacity, gdn_name_slot slot) {
    const size_t mask = 2 * capacity - 1;
    size_t at = slot.hash & mask;
    while (slots[at].number)
        at = (at + 1) & mask;
    slots[at] = slot;
}

static gdn_status grow_table(void *owner, gdn_names *list) {
    const size_t capacity = list->capacity ? 2 * list->capacity : FIRST_CAPACITY;
    gdn_name *names = gdn_own_resize(owner, list->names, list->count, capacity, sizeof *names);
    if (!names)
        return GDN_E_MEMORY;
    list->names = names;
    gdn_name_slot *slots;
    GDN_OWN(owner, slots, 2 * capacity, sizeof *slots);
    for (size_t at = 0; at < 2 * list->capacity; at++)
        if (list->slots[at].number)
            place(slots, capacity, list->slots[at]);
    gdn_disown(owner, list->slots);
    list->slots = slots;
    list->capacity = capacity;
    return GDN_OK;
}

gdn_status gdn_names_add(void *owner, gdn_names *list, size_t group, const char *name) {
    const size_t size = strlen(name) + 1, length = list->text_length + size;
    if (list->count == MOST_NAMES || length > UINT32_MAX)
        return GDN_FAIL(GDN_E_ARGUMENT, "a list holds at most %d names and 4 GiB", MOST_NAMES);
    if (list->count == list->capacity)
        GDN_TRY(grow_table(owner, list));
    /* `name` may lie in the old text, so that is freed last. */
    char *old = nullptr;
    if (length > list->text_capacity) {
        char *text;
        GDN_OWN(owner, text, 2 * length, 1);
        old = list->text;
        if (old)
            memcpy(text, old, list->text_length);
        list->text = text;
        list->text_capacity = 2 * length;
    }
    memcpy(list->text + list->text_length, name, size);
    list->names[list->count++] = (gdn_name){(uint32_t)list->text_length, (uint32_t)group};
    list->text_length = length;
    place(list->slots, list->capacity,
          (gdn_name_slot){hash_of(group, name), (uint32_t)list->count});
    gdn_disown(owner, old);
    return GDN_OK;
}
