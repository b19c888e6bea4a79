// A fixed piece of work, whose time tells how fast the machine is at the moment. A shared machine drifts by a fifth
// from one minute to the next, with its clock and its neighbours, and no number of repeats within a run shows that.
#ifndef VOLLEY_BENCH_STUDY_YARDSTICK_H
#define VOLLEY_BENCH_STUDY_YARDSTICK_H

enum { YARDSTICK_SAMPLES = 6 };

// Lowers each of the samples, in microseconds, that it now beats. A sample of 0 has not been taken yet.
void time_yardstick(double fastest[YARDSTICK_SAMPLES]);

#endif
