/* The form of a line of options.txt. */
#ifndef GDN_TESTS_PIN_H
#define GDN_TESTS_PIN_H

#include <gdn/options.h>

#include <stdio.h>

/* A gdn_option_fn whose `user` is a FILE. */
static inline gdn_status print_pin(void *user, const char *noun, const char *kind, const char *key,
                                   const char *default_value, const char *, int32_t, const char *) {
    fprintf(user, "%s%s%s", noun, *kind ? " " : "", kind);
    if (*key)
        fprintf(user, " %s=%s", key, default_value);
    return fputc('\n', user) == EOF ? GDN_E_IO : GDN_OK;
}

#endif
