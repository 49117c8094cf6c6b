/* How well a tagger finds chunks (phrases, or named entities), as the CoNLL shared tasks score it.
 *
 * Each label is named O, for a token outside every chunk, or B-type or I-type. A chunk is a run of
 * one type: B- always begins one, and so does an I- that has nothing to continue. E- (end) and S-
 * (single) are read too, and the type may be left off. No chunk runs on into the next sequence. A
 * predicted chunk is right if its type and both of its ends are. */
#ifndef GDN_CHUNKS_H
#define GDN_CHUNKS_H

#include "model.h"

/* Labels the sequences of `data` as gdn_model_classify does, and compares chunks with its labels.
 * `names` has one name for each of the model's classes; if it is NULL, the model's schema gives
 * them. A run of the unknown label −1 is a chunk that cannot be found.
 *
 * The outputs are from 0 to 1, are 0 where nothing is right, and may each be NULL. The call fails
 * with GDN_E_UNDEFINED if the labels have no names, or names that do not mark chunks. */
GDN_API gdn_status gdn_model_score_chunks(const gdn_model *model, const gdn_dataset *data,
                                          size_t classes, const char *const *names,
                                          double *precision, double *recall, double *f1);

#endif
