/* What a survey's figures mean for the batch size, in plain sentences. */
#ifndef GDN_COMMAND_NOISE_ADVICE_H
#define GDN_COMMAND_NOISE_ADVICE_H

#include <gdn/survey.h>

const char *noise_advice(const gdn_survey *survey, bool trained);

/* For a survey that has a population. */
const char *gap_advice(const gdn_survey *survey);

#endif
