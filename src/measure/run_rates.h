/* The FLOP rate and the HBM bandwidth of a whole run of XLA programs, for one device on average. Idle time counts. */
#ifndef KERNAV_MEASURE_RUN_RATES_H
#define KERNAV_MEASURE_RUN_RATES_H

#include "measure/roof.h"

/* An unknown figure is NAN. */
struct run_rate {
    double rate;             /* in GFLOP/s or GiB/s */
    double percent_of_peak;  /* unknown where the costs would put it above 100 */
    double uncosted_percent; /* of the ops' time, in those whose cost is unknown and so adds nothing */
};

struct run_rates {
    struct run_rate flops;
    struct run_rate hbm;
    bool estimated;
};

struct run_rates measure_run_rates(struct arena *scratch, const struct scope *scope, struct given_peaks given);

#endif
