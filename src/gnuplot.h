/* Charts, drawn by gnuplot. It gets numbers and our own fixed labels, and never a user's text: even
 * the picture comes back on its standard output, and not through a file's name. */
#ifndef GDN_COMMAND_GNUPLOT_H
#define GDN_COMMAND_GNUPLOT_H

#include <stddef.h>

enum { MOST_CURVES = 4 };

typedef enum { BLUE, ORANGE, GREEN, GREY } curve_colour;

typedef struct {
    const char *title;
    size_t column; /* of the table; x is column 0 */
    curve_colour colour;
    bool dashed;
} curve;

typedef struct {
    const char *title;
    curve curves[MOST_CURVES];
    bool positive;          /* values of 0 or less are left out */
    const char *mark_title; /* unless NULL, a vertical line at `mark` */
    double mark;
} panel;

/* Panels stand side by side, each with a logarithmic axis if its values span a wide range. Values
 * that are not finite are left out, and so are the curves and panels that this leaves empty. */
typedef struct {
    const double *table;
    size_t rows, columns;
    const char *x_title;
    bool x_logarithmic;
    const panel *panels;
    size_t panel_count;
} chart;

/* Dies unless the name ends in .svg or .png, and gnuplot is there and can draw that. */
void gnuplot_check(const char *path);
void gnuplot_draw(const char *path, const chart *picture);

#endif
