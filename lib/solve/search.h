/* A line search, on scalars alone. It is told φ(t), the objective at step t along a direction, and
 * its slope, and says which step to try next. */
#ifndef GDN_SOLVE_SEARCH_H
#define GDN_SOLVE_SEARCH_H

typedef struct {
    double step, value, slope;
} gdn_sample;

/* All doubles, so that it is saved as one array. */
typedef struct {
    double step;      /* the one to try */
    double curvature; /* c₂ */
    double rounding;  /* values closer than this cannot be told apart */
    double trials;
    gdn_sample origin;
    gdn_sample low;     /* the lowest that fell far enough; its slope points at `high` */
    gdn_sample high;    /* the bracket's other end; its step is infinite while there is none */
    double widths[2];   /* of the last two brackets */
    double turn;        /* the shortest step seen with a slope of 0 or more */
    double last_resort; /* not 0 when `step` goes back to `low`, to be taken as it is */
} gdn_search;

typedef enum { GDN_TRY_AGAIN, GDN_ACCEPT, GDN_GIVE_UP } gdn_verdict;

/* `slope` is φ′(0), below 0, and `epsilon` the precision in which values are computed. */
void gdn_search_begin(gdn_search *search, double value, double slope, double step, double curvature,
                      double epsilon);

/* Judges search->step. A value or slope that is not finite means that the step was too long.
 * `forecast` is the change that the origin's gradient predicts, which is step × φ′(0) unless the
 * path has `bent` at a bound. */
gdn_verdict gdn_search_judge(gdn_search *search, double value, double slope, double forecast,
                             bool bent);

/* Judges a step too short to change any weight. */
gdn_verdict gdn_search_judge_unmoved(gdn_search *search);

#endif
