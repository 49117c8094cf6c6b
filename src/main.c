/* The gdn command. */
#include <gdn/gdn.h>

#include <stdio.h>

int main(void) {
    printf("gdn %s\n", gdn_version());
    return 0;
}
