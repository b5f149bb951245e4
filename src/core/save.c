#include "core/save.h"

#include "base/log.h"
#include "core/inventory.h"
#include "core/record.h"
#include "core/rescue_client.h"
#include "core/status.h"
#include "core/totals.h"

bool save_totals(struct state *state, bool midway)
{
    struct fault failure = {0};

    pthread_mutex_lock(&state->lock);
    record_follow_profile(state);
    for (struct totals *totals = state->totals; totals; totals = totals->next) {
        bool unfinished =
            state->unfinished || state->unread || (midway && state->region != DUMP_REGION_CLOSED);
        struct fault fault = {0};

        inventory_copy_to(state, totals);
        if (!totals->changed && totals->marked == unfinished && !totals_were_overwritten(totals))
            continue;
        if (totals_write(totals, unfinished, &fault)) {
            failure = fault;
        } else if (totals->path.size) {
            log_detail("wrote %s (%zu functions)", buffer_string(&totals->path),
                       totals->counts.records.count);
            status_report("wrote", buffer_string(&totals->path));
        }
        if (totals->store.announce)
            rescue_client_tell(state, RESCUE_DRAFT_CLOSED);
    }
    pthread_mutex_unlock(&state->lock);
    if (failure.text[0])
        status_warn(state, failure.text);
    return !failure.text[0];
}

void save_now(void)
{
    save_totals(state_get(), false);
}
