#include "progress.h"

#include "console.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static constexpr double SECONDS_BETWEEN_DRAWINGS = 0.1;

progress_bar progress_open(bool quiet) {
    const char *terminal = getenv("TERM");
    const bool dumb = terminal && strcmp(terminal, "dumb") == 0;
    return (progress_bar){.visible = !quiet && !dumb && isatty(STDERR_FILENO)};
}

bool progress_is_due(const progress_bar *bar) {
    return bar->visible && seconds_now() - bar->drawn_at >= SECONDS_BETWEEN_DRAWINGS;
}

void progress_draw(progress_bar *bar, double share, const char *label) {
    if (!bar->visible)
        return;
    bar->drawn_at = seconds_now();
    if (bar->first_at == 0) {
        bar->first_at = bar->drawn_at;
        bar->first_share = share;
    }
    char line[160], cells[BAR_WIDTH + 1] = "", left[32] = "";
    for (size_t i = 0; i < BAR_WIDTH; i++)
        cells[i] = (double)i + 0.5 < share * BAR_WIDTH ? '#' : '-';
    if (share > bar->first_share) {
        const double pace = (bar->drawn_at - bar->first_at) / (share - bar->first_share);
        const long seconds = lround(fmin(pace * (1 - share), 1e9));
        snprintf(left, sizeof left, "  %ld:%02ld left", seconds / 60, seconds % 60);
    }
    if (isnan(share))
        snprintf(line, sizeof line, "%s", label);
    else
        snprintf(line, sizeof line, "[%s] %3.0f%%  %s%s", cells, 100 * share, label, left);

    /* A line that wrapped could not be drawn over. */
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 &&
        window.ws_col < sizeof line)
        line[window.ws_col - 1] = '\0';
    show_status_line(line);
}
