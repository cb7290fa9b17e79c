/* What the checks look at, and how each reports a finding. A new check is a function and a line in findings.c.
 * Checks run side by side, each with its own copy of the context. */
#ifndef KERNAV_ANALYSIS_FINDINGS_CHECK_CONTEXT_H
#define KERNAV_ANALYSIS_FINDINGS_CHECK_CONTEXT_H

#include "analysis/analysis.h"
#include "analysis/findings/workloads.h"
#include "analysis/overview/gap_display.h"
#include "analysis/overview/step_display.h"
#include "measure/remedy.h"
#include "measure/setup.h"

enum severity { SEVERITY_BY_TIME, SEVERITY_LOW, SEVERITY_MEDIUM, SEVERITY_HIGH };

struct finding {
    const char *code;     /* for scripts; it never changes */
    const char *title;    /* at most about 50 characters */
    const char *evidence; /* numbers that can be checked */
    const char *advice;   /* one sentence */
    /* The time that it covers, summed over devices; UNKNOWN where no time is at stake, with a severity given. */
    int64_t impact_ns;
    const struct remedy *remedy; /* what a replay changes to take the cause away; NULL where none could */
    bool estimate;               /* of impact_ns */
    enum severity severity;
    struct place place;
    /* finding_report sets these. */
    int64_t saving_ns;
    double weight; /* by which it is ranked: the share that it saves, or else that it covers */
};

struct check_context {
    struct arena *arena;
    struct arena *scratch; /* goes when the check returns */
    const struct trace *trace;
    const struct scope *asked_scope;
    const struct scope *scope; /* narrowed to the steps, where they hold most of the work */
    const struct analysis_options *options;
    struct device_times devices;
    const struct step_times *steps;
    const struct gaps *gaps;
    struct workloads workloads;
    uint32_t setup;   /* see measure/setup.h */
    int64_t whole_ns; /* what an impact is a share of */
    VECTOR(struct finding) findings;
};

/* Returns whether this much time is worth a finding. It is false for 0. */
bool finding_matters(const struct check_context *check, int64_t impact_ns);

/* Adds a finding, after replaying its remedy to estimate the saving. A finding that would save almost nothing is
 * dropped, unless it covers much time. */
void finding_report(struct check_context *check, const struct finding *finding);

/* Returns an empty remedy, which is valid until the check returns. */
struct remedy *finding_remedy(const struct check_context *check);

/* Adds to the remedy the removal of the host activity that caused an idle gap. */
void remedy_add_gap(struct remedy *remedy, const struct gaps *gaps, const struct gap *gap);

/* The advice that fits the program. */
const char *finding_advice(const struct check_context *check, enum advice_topic topic);

/* A short name, cut to fit in a sentence. */
const char *finding_name(const struct check_context *check, const char *name);
const char *finding_slice_name(const struct check_context *check, slice_id slice);

/* The workloads in which a check has found wasted time. */
struct suspects {
    const struct workload *workloads;
    double *wastes; /* for each of them */
    int64_t count;  /* of runs */
    int64_t time_ns;
    int64_t impact_ns;
    const struct workload *worst;
    int64_t worst_impact_ns;
};

struct suspects suspects_create(const struct check_context *check);

/* Adds a workload. `waste` is the fraction of its time that could be saved, from 0 to 1. */
void suspects_add(struct suspects *suspects, const struct workload *workload, double waste);

/* Returns a remedy that shortens each suspect's runs by its waste, and removes the runs whose waste is 1. */
struct remedy *suspects_remedy(const struct check_context *check, const struct suspects *suspects);

typedef void finding_check(struct check_context *check);

finding_check check_stalls, check_host_input, check_compilation, check_tiny_kernels, check_exposed_communication,
    check_straggler, check_rank_waiting, check_pipeline_bubbles, check_uneven_start, check_copies, check_memory_bound,
    check_precision, check_padding, check_elementwise_chains, check_rematerialization, check_memory_capacity,
    check_logged_failure, check_memory_growth, check_outlier_steps, check_attention, check_movements, check_page_faults,
    check_counters;

#endif
