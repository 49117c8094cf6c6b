#include "optimize/options.h"

#include "optimize/rule.h"

static const gdn_option shared[] = {
    [GDN_CLIP] = {"clip", 0, 0, FLT_MAX, GDN_LIVE, "the largest norm of g; 0 for no limit"},
    [GDN_MAXIMIZE] = {"maximize", 0, 0, 1, GDN_WHOLE, "climb the gradient; penalties still shrink"},
    [GDN_SCHEDULE] = {"schedule", 0, 0, 0, GDN_CHOICE, "how lr changes after the warm-up",
                      "constant|step|exponential|inverse_time|linear|cosine|cosine_restarts|"
                      "plateau"},
    [GDN_PERIOD] = {"period", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                    "the schedule's length in steps; 0, in a trainer, is the whole run"},
    [GDN_FACTOR] = {"factor", 0.1, 0, 1, GDN_ABOVE | GDN_LIVE,
                    "step, exponential: lr's fall in a period; plateau: at each cut"},
    [GDN_POWER] = {"power", 1, 0, 16, GDN_LIVE, "inverse_time: lr falls as (1 + t/period)^-power"},
    [GDN_FLOOR] = {"floor", 0, 0, 1, GDN_LIVE, "the least share of lr that a schedule falls to"},
    [GDN_GROWTH] = {"growth", 1, 1, 1024, GDN_WHOLE,
                    "cosine_restarts: how many times longer each period is than the last"},
    [GDN_PATIENCE] = {"patience", 10, 0, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                      "plateau: losses without gain that pass before a cut"},
    [GDN_THRESHOLD] = {"threshold", 1e-4, 0, 1, GDN_LIVE,
                       "plateau: the relative fall that counts as a gain"},
    [GDN_WARMUP] = {"warmup", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE,
                    "steps over which lr first rises in a straight line"},
    [GDN_WARMUP_FROM] = {"warmup_from", 0, 0, 1, 0, "the share of lr that the warm-up starts at"},
    [GDN_AVERAGE] = {"average", 0, 0, 0, GDN_CHOICE,
                     "keep the mean of the iterates, or their exponential moving average",
                     "none|polyak|ema"},
    [GDN_AVERAGE_DECAY] = {"average_decay", 0.999, 0, 1, GDN_BELOW | GDN_LIVE,
                           "ema: the share of the average that each step keeps"},
    [GDN_AVERAGE_START] = {"average_start", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE,
                           "steps that the average leaves out"},
    [GDN_SPARSE_MODE] = {"sparse", 0, 0, 0, GDN_CHOICE,
                         "what a sparse step means for the rows that it does not name",
                         "exact|lazy|dense"},
    {}};

static const gdn_kind *kind_at(size_t index) {
    const gdn_rule *rule = gdn_rules_f32_baseline.at[index];
    return rule ? &rule->kind : nullptr;
}

static const gdn_hint hints[] = {{"adamw", "that is adam with the regularizer weight_decay"},
                                 {"weight_decay", "attach the regularizer weight_decay, or l2"},
                                 {"momentum", "write 'momentum beta=0.9'"},
                                 {"nesterov", "write 'momentum nesterov=1'"},
                                 {"betas", "write beta1 and beta2"},
                                 {"lbfgs", "it is a solver"},
                                 {"cg", "it is a solver"},
                                 {}};

const gdn_family gdn_optimizer_family = {"optimizer", "Update rules, for batches of any size.",
                                         shared, kind_at, hints};

static const gdn_option group_options[] = {
    [GDN_LR_SCALE] = {"lr_scale", 1, 0, FLT_MAX, 0, "multiplies lr"},
    [GDN_FROZEN] = {"frozen", 0, 0, 1, GDN_WHOLE, "the weights and their state do not change"},
    {}};

const gdn_family gdn_group_family = {"group", "A range of an optimizer's weights.", group_options,
                                     nullptr};
