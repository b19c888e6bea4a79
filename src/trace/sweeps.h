// Sweeps of volumes, and what the queries that are built on them share.
#ifndef VOLLEY_TRACE_SWEEPS_H
#define VOLLEY_TRACE_SWEEPS_H

#include "trace/hit.h"
#include "trace/sweep.h"

// Traces a list of closest-hit sweeps, and writes their hits.
void vl_trace_sweeps(const trace_list *list);

// Completes the details of a list of closest-hit rays or sweeps. It walks again, so it must not run within a walk.
void vl_note_stays_inside(const trace_list *list);

// These take what a trace with a mover has found, with the outcome VOLLEY_HIT. The stop is rounded to float.
vec vl_sweep_stop(const trace *self, const trace_hit *found);
vec vl_sweep_point(const search *search, const trace_hit *found);
void vl_write_sweep_hit(const trace *self, const trace_hit *found, volley_hit *hit, volley_hit_detail *detail);

#endif
