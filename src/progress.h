/* A progress bar on standard error, if that is a terminal. */
#ifndef GDN_COMMAND_PROGRESS_H
#define GDN_COMMAND_PROGRESS_H

typedef struct {
    bool visible;
    double drawn_at;
    double first_at, first_share; /* of the first drawing, from which the time left is reckoned */
} progress_bar;

progress_bar progress_open(bool quiet);

/* Whether it is time to draw again. */
bool progress_is_due(const progress_bar *bar);

/* A share of NaN, for work of unknown length, draws only the label. */
void progress_draw(progress_bar *bar, double share, const char *label);

#endif
