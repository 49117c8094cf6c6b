#include "gnuplot.h"

#include "console.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PANEL_WIDTH = 480, PANEL_HEIGHT = 400, MOST_DOTS = 30, WIDE_RANGE = 30 };

/* From Okabe and Ito's palette, which colour-blind readers can tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#777777"};

static const char style[] =
    "set encoding utf8\n"
    "set border 3 lc rgb '#777777'\n"
    "set tics nomirror out scale 0.5,0 textcolor rgb '#333333'\n"
    "set grid lt 1 lw 1 lc rgb '#e8e8e8'\n"
    "set key at graph 0, graph 1.02 left bottom horizontal maxrows 1 Left reverse samplen 1.5 "
    "width 0\n"
    "set dashtype 2 (6,5)\nset tmargin 4\nset bmargin 4\nset lmargin 9\nset rmargin 3\n";

static FILE *scratch_file() {
    FILE *file = tmpfile();
    if (!file)
        die("--plot cannot make a temporary file: %s", strerror(errno));
    return file;
}

static FILE *open_script(const char *path, size_t panels) {
    const char *suffix = strrchr(path, '.');
    const bool svg = suffix && strcasecmp(suffix, ".svg") == 0;
    if (!svg && !(suffix && strcasecmp(suffix, ".png") == 0))
        die_usage("--plot takes a name that ends in .svg or .png, not '%s'", path);
    FILE *script = scratch_file();
    fprintf(
        script, "set terminal %s size %zu,%d noenhanced font 'sans-serif,%d' background 'white'\n",
        svg ? "svg" : "pngcairo", PANEL_WIDTH * (panels > 1 ? panels : 1) + (panels > 1 ? 0 : 160),
        PANEL_HEIGHT, svg ? 13 : 10);
    return script;
}

/* Closes the script, and returns what gnuplot wrote. */
static FILE *run_script(FILE *script) {
    FILE *picture = scratch_file();
    if (fseek(script, 0, SEEK_SET) != 0 || ferror(script))
        die("--plot cannot write a temporary file: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(script), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(picture), STDOUT_FILENO);
    char *words[] = {"gnuplot", "--default-settings", nullptr};
    pid_t child;
    const int error = posix_spawnp(&child, words[0], &actions, nullptr, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        die("--plot needs gnuplot (Debian's gnuplot-nox), which cannot be run: %s",
            strerror(error));
    int status;
    if (waitpid(child, &status, 0) != child || status != 0 || fseek(picture, 0, SEEK_SET) != 0)
        die("gnuplot failed to draw for --plot");
    fclose(script);
    return picture;
}

void gnuplot_check(const char *path) {
    fclose(run_script(open_script(path, 1)));
}

typedef struct {
    size_t count;
    double least, most;
} extent;

/* Takes in a column's points that can be drawn, and writes them if there is a script. */
static extent walk_points(const chart *picture, const panel *part, size_t column, extent seen,
                          FILE *script) {
    for (size_t r = 0; r < picture->rows; r++) {
        const double *row = picture->table + r * picture->columns, y = row[column];
        if (!isfinite(row[0]) || !isfinite(y) || (part->positive && y <= 0))
            continue;
        seen = (extent){seen.count + 1, seen.count ? fmin(seen.least, y) : y,
                        seen.count ? fmax(seen.most, y) : y};
        if (script)
            fprintf(script, "%.9g %.9g\n", row[0], y);
    }
    return seen;
}

static extent extent_of(const chart *picture, const panel *part) {
    extent seen = {};
    for (size_t c = 0; c < MOST_CURVES && part->curves[c].title; c++)
        seen = walk_points(picture, part, part->curves[c].column, seen, nullptr);
    return seen;
}

/* Left to itself, gnuplot marks only whole decades, of which a short axis may have one. */
static void write_short_decades(FILE *script, char axis, extent seen) {
    fprintf(script, "set %ctics (", axis);
    const int first = (int)floor(log10(seen.least)) - 1;
    for (int power = first; power <= first + 5; power++)
        fprintf(script, "%s1e%d,2e%d,5e%d", power > first ? "," : "", power, power, power);
    fputs(")\n", script);
}

/* Ranges are given, since gnuplot's own fail on a single point and round up to whole decades. */
static void write_axis(FILE *script, char axis, extent seen, bool logarithmic, double margin) {
    if (logarithmic) {
        const double room = seen.most > seen.least ? pow(seen.most / seen.least, margin) : 2;
        fprintf(script, "set %crange [%.9g:%.9g]\nset logscale %c\n", axis, seen.least / room,
                seen.most * room, axis);
    } else {
        const double span = seen.most - seen.least, size = fabs(seen.most);
        const double room = span > 1e-6 * size ? margin * span : size > 0 ? size / 2 : 1;
        fprintf(script, "unset logscale %c\nset %crange [%.9g:%.9g]\n", axis, axis,
                seen.least >= 0 ? fmax(0, seen.least - room) : seen.least - room, seen.most + room);
    }
    fprintf(script, "set %ctics autofreq\n", axis);
    if (logarithmic && seen.most < 1000 * seen.least)
        write_short_decades(script, axis, seen);
    fprintf(script, "set format %c '%%g'\n", axis);
}

static void write_panel(FILE *script, const chart *picture, const panel *part) {
    const extent xs = walk_points(picture, &(panel){}, 0, (extent){}, nullptr);
    const extent ys = extent_of(picture, part);
    write_axis(script, 'x', xs, picture->x_logarithmic, 0.02);
    write_axis(script, 'y', ys, ys.least > 0 && ys.most > WIDE_RANGE * ys.least, 0.08);
    fprintf(script, "unset arrow\nunset label\nset xlabel '%s'\n", picture->x_title);
    fprintf(script, "set label '%s' at graph 0,1 offset 0,2.7 font 'sans-serif:Bold'\n",
            part->title);
    const double middle =
        picture->x_logarithmic ? sqrt(xs.least * xs.most) : (xs.least + xs.most) / 2;
    if (part->mark_title && part->mark >= xs.least && part->mark <= xs.most)
        fprintf(script,
                "set arrow from %.9g, graph 0 to %.9g, graph 1 nohead dt 3 lc rgb '#333333'\n"
                "set label '%s' at %.9g, graph 0.96 %s tc rgb '#333333'\n",
                part->mark, part->mark, part->mark_title, part->mark,
                part->mark > middle ? "right offset -0.5,0" : "left offset 0.5,0");
    const char *lead = "plot";
    size_t counts[MOST_CURVES] = {};
    for (size_t c = 0; c < MOST_CURVES && part->curves[c].title; c++) {
        const curve *line = &part->curves[c];
        counts[c] = walk_points(picture, part, line->column, (extent){}, nullptr).count;
        if (counts[c] == 0)
            continue;
        const bool dots = counts[c] == 1 || (counts[c] <= MOST_DOTS && !line->dashed);
        fprintf(script, "%s '-' title '%s' with %s lw 2 dt %d lc rgb '%s'", lead, line->title,
                dots ? "linespoints pt 7 ps 0.6" : "lines", line->dashed ? 2 : 1,
                colours[line->colour]);
        lead = ",";
    }
    fputc('\n', script);
    for (size_t c = 0; c < MOST_CURVES; c++)
        if (counts[c] &&
            walk_points(picture, part, part->curves[c].column, (extent){}, script).count)
            fputs("e\n", script);
}

static void copy_to(const char *path, FILE *picture) {
    FILE *file = fopen(path, "wb");
    char bytes[1 << 14];
    while (file && !ferror(file) && !ferror(picture) && !feof(picture))
        fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, picture), file);
    if (!file || ferror(file) || ferror(picture) || fclose(file) != 0)
        die("cannot write --plot %s: %s", path, strerror(errno));
    fclose(picture);
}

void gnuplot_draw(const char *path, const chart *picture) {
    size_t panels = 0;
    for (size_t p = 0; p < picture->panel_count; p++)
        panels += extent_of(picture, &picture->panels[p]).count > 0;
    if (panels == 0) {
        note("there is nothing to plot, so %s is not written", path);
        return;
    }
    FILE *script = open_script(path, panels);
    fprintf(script, "%sset multiplot layout 1,%zu\n", style, panels);
    for (size_t p = 0; p < picture->panel_count; p++)
        if (extent_of(picture, &picture->panels[p]).count > 0)
            write_panel(script, picture, &picture->panels[p]);
    fputs("unset multiplot\n", script);
    copy_to(path, run_script(script));
}
