/* What the launches and metrics of Nsight Compute mean, whether from a report or from its CSV. */
#ifndef KERNAV_FORMATS_NSIGHT_COMPUTE_PROFILE_H
#define KERNAV_FORMATS_NSIGHT_COMPUTE_PROFILE_H

#include "formats/gpu/launch.h"

struct ncu_profile;

struct ncu_profile *ncu_profile_create(struct builder *builder, struct arena *scratch);

/* The id of a metric's name; 0 for the lists and sampled series, which are left out. */
string_id ncu_profile_metric(struct ncu_profile *profile, struct bytes name);

/* For the next launch, in base units. Of two values for one metric, the last counts. */
void ncu_profile_set_number(struct ncu_profile *profile, string_id metric, double value);
void ncu_profile_set_text(struct ncu_profile *profile, string_id metric, struct bytes text);

/* One message of a rule, for the next launch. */
struct ncu_advice {
    struct bytes rule;
    struct bytes message;
    double speedup_percent; /* or NAN */
    bool is_of_one_unit;    /* the speedup is not of the kernel's time */
};

void ncu_profile_add_advice(struct ncu_profile *profile, const struct ncu_advice *advice);

/* Adds a launch with the metrics that were set. `launch` needs only its grid and block. */
void ncu_profile_add_launch(struct ncu_profile *profile, struct bytes name, int64_t stream, struct launch launch);

/* The same for several launches, of which the metrics that were set are the means. The times may be UNKNOWN. */
struct ncu_summary {
    int64_t count;
    int64_t min_ns;
    int64_t max_ns;
};

void ncu_profile_add_summary(struct ncu_profile *profile, struct bytes name, struct launch launch,
                             struct ncu_summary summary);

void ncu_profile_finish(struct ncu_profile *profile);

#endif
