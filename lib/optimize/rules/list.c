/* Every update rule. Each is defined by the file of its name. */
#include "kernel/real.h"
#include "optimize/rule.h"

#define RULES(X) X(sgd) X(momentum) X(adam) X(adagrad) X(rmsprop) X(lion) X(smd)

#define DECLARE(name) extern const gdn_rule GDN_VARIANT(gdn_rule_##name);
#define ADDRESS(name) &GDN_VARIANT(gdn_rule_##name),

RULES(DECLARE)

const gdn_rule_list GDN_VARIANT(gdn_rules) = {{RULES(ADDRESS)}};
