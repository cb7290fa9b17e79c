/* From keys to actions, prompts and interruptions. */
#include "views/shell/services.h"
#include "views/shell/state.h"

struct active_sets input_active_sets(const struct frame *frame)
{
    struct active_sets active = {0};
    size_t count = 0;
    const struct action_set *const *set = frame_abilities(frame)->action_sets;
    for (; set && *set && count + 1 < MOST_ACTION_SETS; set++) {
        active.sets[count++] = *set;
    }
    active.sets[count] = &global_actions;
    return active;
}

const struct keymap *view_keymap(const struct view *view)
{
    return &view->viewer->keymap;
}

struct arena *input_words_arena(struct viewer *viewer)
{
    struct arena *arena = arena_create(viewer->arena);
    arena_destroy(viewer->words_arena);
    viewer->words_arena = arena;
    return arena;
}

void input_ask(struct viewer *viewer, const char *label, const char *initial, text_vector words, action_handler *answer)
{
    prompt_begin(&viewer->prompt, label, initial ? initial : "", words);
    viewer->asking = ASKING_LINE;
    viewer->answer = answer;
}

void view_prompt(struct view *view, const char *label, const char *initial, action_handler *answer)
{
    input_ask(view->viewer, label, initial, (text_vector){0}, answer);
}

void view_await_key(struct view *view, const char *label, action_handler *answer)
{
    view_prompt(view, label, "", answer);
    view->viewer->asking = ASKING_KEY;
}

static void answer_with_key(struct viewer *viewer, key_press key)
{
    viewer->asking = ASKING_NOTHING;
    if (key_is_text(key)) {
        viewer->answer(&frames_current(viewer)->view, key == ' ' ? " " : key_label(key).text);
    }
}

static void press_in_prompt(struct viewer *viewer, key_press key)
{
    const bool searching = viewer->asking == ASKING_SEARCH;
    const enum prompt_outcome outcome = prompt_press(&viewer->prompt, key);
    if (outcome == PROMPT_ACCEPTED || outcome == PROMPT_ABANDONED) {
        viewer->asking = ASKING_NOTHING;
    }
    if (searching && outcome == PROMPT_ABANDONED) {
        search_abandon(viewer);
    } else if (searching && outcome == PROMPT_ACCEPTED) {
        search_catch_up(viewer);
    } else if (searching) {
        viewer->search.pending |= outcome == PROMPT_CHANGED;
    } else if (outcome == PROMPT_ACCEPTED) {
        viewer->answer(&frames_current(viewer)->view,
                       arena_copy(viewer->scratch, bytes_trim(bytes_of(viewer->prompt.text))));
    }
}

static const struct binding *binding_of(struct viewer *viewer, key_press key)
{
    const struct active_sets active = input_active_sets(frames_current(viewer));
    return keymap_find(&viewer->keymap, active.sets, key);
}

void input_run(struct viewer *viewer, const struct action *action, const char *argument)
{
    const struct action_set *const global[] = {&global_actions, NULL};
    struct view *view = &frames_current(viewer)->view;
    if (viewer->traces.count == 0 && !action->needs_no_trace && action == action_find(global, bytes_of(action->name))) {
        view_message(view, "Open a trace first");
    } else {
        action->run(view, argument);
    }
}

void input_take_key(struct viewer *viewer)
{
    const key_press first = terminal_key(viewer->terminal, 0);
    if (first & PRESS_ALT && (viewer->asking ? !prompt_takes_alt(first) : !binding_of(viewer, first))) {
        terminal_split_alt(viewer->terminal);
    }
    const key_press key = terminal_key(viewer->terminal, 0);
    terminal_drop_keys(viewer->terminal, 1);
    viewer->message[0] = '\0';
    viewer->catching_up = true;
    if (key & PRESS_PASTED && (!viewer->asking || viewer->asking == ASKING_KEY)) {
        view_message(&frames_current(viewer)->view, "Pasted text is ignored; %s",
                     viewer->asking ? "press a key" : "open a prompt first, such as the filter or the search");
    } else if (viewer->asking == ASKING_KEY) {
        answer_with_key(viewer, key);
    } else if (viewer->asking) {
        press_in_prompt(viewer, key & ~(key_press)PRESS_PASTED);
    } else {
        const struct binding *binding = binding_of(viewer, key);
        if (binding) {
            input_run(viewer, binding->action, binding->argument);
        } else if (key_is_text(key)) {
            view_message(&frames_current(viewer)->view, "%s does nothing here; the help lists the keys",
                         key_label(key).text);
        }
    }
}

static bool is_called(const struct binding *binding, const char *name)
{
    return binding && strcmp(binding->action->name, name) == 0;
}

static bool stops(const struct binding *binding, enum job_stopping stopping)
{
    return stopping == STOPPED_BY_ANY_KEY ||
           (stopping == STOPPED_BY_LEAVING && binding && binding->action->interrupts) || is_called(binding, "back") ||
           is_called(binding, "close") || is_called(binding, "quit");
}

/* Keys wait for a job, as they may be meant for its result; but they can stop one that the user sees. */
void input_consider_interrupting(struct viewer *viewer)
{
    struct running_job *running = &viewer->running;
    const size_t count = terminal_key_count(viewer->terminal);
    if (viewer->asking == ASKING_SEARCH) {
        if (count && terminal_key(viewer->terminal, 0) != PRESS_ENTER) {
            viewer->search.pending = true;
            background_cancel(viewer->background);
        }
        return;
    }
    if (jobs_time_until_seen(viewer) > 0) {
        running->early_keys = count;
    }
    bool in_prompt = viewer->asking != ASKING_NOTHING;
    for (size_t at = 0; at < count && !viewer->background->job.cancelled; at++) {
        const key_press key = terminal_key(viewer->terminal, at);
        if (key & PRESS_PASTED) {
            continue;
        }
        if (in_prompt) {
            in_prompt = key != PRESS_ENTER && key != PRESS_ESCAPE;
            continue;
        }
        const struct binding *binding = binding_of(viewer, key);
        in_prompt = binding && binding->action->prompts && !*binding->argument;
        if (at >= running->early_keys && stops(binding, running->stopping)) {
            background_cancel(viewer->background);
            terminal_drop_keys(viewer->terminal, at + is_called(binding, "back"));
        }
    }
}
