#include "base/pin_list.h"

static struct pin_list_item *pin_first(struct pin_list_item *item, uint64_t key)
{
    while (item && !((key == PIN_LIST_ANY || item->key == key) && pin_acquire(&item->pins)))
        item = item->next;
    return item;
}

static bool add(struct pin_list *list, struct pin_list_item *item, bool only_if_new)
{
    struct pin_list_item *present;

    pthread_mutex_lock(&list->lock);
    present = only_if_new ? pin_first(list->first, item->key) : NULL;
    if (present) {
        pin_release(&present->pins);
    } else {
        item->next = list->first;
        list->first = item;
    }
    pthread_mutex_unlock(&list->lock);
    return !present;
}

void pin_list_add(struct pin_list *list, struct pin_list_item *item)
{
    add(list, item, false);
}

bool pin_list_add_new(struct pin_list *list, struct pin_list_item *item)
{
    return add(list, item, true);
}

void *pin_list_next(struct pin_list *list, uint64_t key, void *previous)
{
    struct pin_list_item *pinned = previous, *next;

    pthread_mutex_lock(&list->lock);
    next = pin_first(pinned ? pinned->next : list->first, key);
    if (pinned)
        pin_release(&pinned->pins);
    pthread_mutex_unlock(&list->lock);
    return next;
}

void *pin_list_take(struct pin_list *list, uint64_t key)
{
    struct pin_list_item *item = NULL, **link = &list->first;

    /* It stays linked while it closes, so that those who have it pinned can step past it. */
    while ((item = pin_list_next(list, key, item)) && !pin_close(&item->pins, PIN_NO_DEADLINE))
        continue;
    if (!item)
        return NULL;
    pthread_mutex_lock(&list->lock);
    while (*link != item)
        link = &(*link)->next;
    *link = item->next;
    pthread_mutex_unlock(&list->lock);
    return item;
}
