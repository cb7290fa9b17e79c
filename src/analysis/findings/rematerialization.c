/* Work that is done a second time, to save the memory of its result. */
#include "analysis/findings/check_context.h"
#include "base/job.h"
#include "measure/costs.h"
#include "names/roles.h"

struct repeated {
    int64_t count;
    int64_t time_ns;
    int64_t worst_ns;
    struct place place;
    struct remedy *remedy;
};

/* Returns the role of each name, or NULL when nothing recomputes. */
static const uint8_t *roles_of_names(struct arena *arena, const struct trace *trace)
{
    uint8_t *roles = ARENA_ARRAY(arena, uint8_t, strings_count(trace->strings));
    bool any = false;
    for (string_id name = 0; name < strings_count(trace->strings); name++) {
        job_check_every(name);
        roles[name] = (uint8_t)names_checkpoint_role(strings_bytes(trace->strings, name));
        any |= roles[name] == CHECKPOINT_RECOMPUTES;
    }
    return any ? roles : NULL;
}

static void add_launched(struct repeated *repeated, const struct scope *scope, slice_id call)
{
    const struct slice_list launched = slices_launched_by(scope->trace, call, call + 1);
    for (size_t index = 0; index < launched.count; index++) {
        const slice_id work = launched.items[index];
        if (!slice_is_work(scope->trace, work) || !scope_has(scope, work)) {
            continue;
        }
        remedy_remove(repeated->remedy, work);
        repeated->count++;
        repeated->time_ns += scope_duration(scope, work);
        if (scope_duration(scope, work) > repeated->worst_ns) {
            repeated->worst_ns = scope_duration(scope, work);
            repeated->place = place_of_slice(scope->trace, work);
        }
    }
}

static void add_checkpoints(struct repeated *repeated, struct arena *scratch, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    const uint8_t *roles = roles_of_names(scratch, trace);
    slice_id recomputing_until = 0;
    for (slice_id slice = 0; roles && slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const enum checkpoint_role role = roles[slice_name(trace, slice)];
        if (slice >= recomputing_until) {
            recomputing_until = role == CHECKPOINT_RECOMPUTES ? slice_subtree_end(trace, slice) : 0;
        } else if (role == CHECKPOINT_BACKWARD) {
            slice = slice_subtree_end(trace, slice) - 1;
        } else {
            add_launched(repeated, scope, slice);
        }
    }
}

void check_rematerialization(struct check_context *check)
{
    const struct trace *trace = check->trace;
    struct suspects ops = suspects_create(check);
    for (size_t index = 0; index < check->workloads.count; index++) {
        const struct workload *workload = &check->workloads.items[index];
        if (workload->hlo_op && hlo_op_is_rematerialized(trace, workload->hlo_op)) {
            suspects_add(&ops, workload, 1);
        }
    }
    struct repeated repeated = {ops.count, ops.time_ns};
    if (ops.worst) {
        repeated.place = workload_place(trace, ops.worst);
        repeated.remedy = suspects_remedy(check, &ops);
    } else if (trace->basis == BASIS_GPU_KERNELS && trace->kind_counts[KIND_FRAMEWORK_OP] > 0) {
        repeated.remedy = finding_remedy(check);
        add_checkpoints(&repeated, check->scratch, check->scope);
    }
    if (!finding_matters(check, repeated.time_ns)) {
        return;
    }
    finding_report(check, &(struct finding){
                              .code = "rematerialization",
                              .title = "Rematerialization repeats work to save memory",
                              .evidence = arena_format(
                                  check->arena, "%s in %s runs, which is %s of all kernel time.",
                                  format_duration(repeated.time_ns).text, format_count(repeated.count).text,
                                  format_percent(percent_of(repeated.time_ns, check->workloads.time_ns)).text),
                              .advice = finding_advice(check, ADVICE_RECOMPUTE_LESS),
                              .remedy = repeated.remedy,
                              .impact_ns = repeated.time_ns,
                              .place = repeated.place,
                          });
}
