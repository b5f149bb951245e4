#include "base/roster.h"

static struct roster_member *find(struct roster_member *member, uint64_t key)
{
    while (member && (member->leaving || (key != ROSTER_ANY && member->key != key)))
        member = member->next;
    return member;
}

void roster_add(struct roster *roster, struct roster_member *member)
{
    pthread_mutex_lock(&roster->lock);
    member->next = roster->first;
    roster->first = member;
    pthread_mutex_unlock(&roster->lock);
}

bool roster_add_new(struct roster *roster, struct roster_member *member)
{
    bool is_new;

    pthread_mutex_lock(&roster->lock);
    is_new = !find(roster->first, member->key);
    if (is_new) {
        member->next = roster->first;
        roster->first = member;
    }
    pthread_mutex_unlock(&roster->lock);
    return is_new;
}

void *roster_next(struct roster *roster, uint64_t key, void *previous)
{
    struct roster_member *held = previous, *next;

    pthread_mutex_lock(&roster->lock);
    next = find(held ? held->next : roster->first, key);
    if (next)
        next->users++;
    if (held && !--held->users && held->leaving)
        pthread_cond_broadcast(&roster->released);
    pthread_mutex_unlock(&roster->lock);
    return next;
}

void *roster_take(struct roster *roster, uint64_t key)
{
    struct roster_member *member, **link = &roster->first;

    pthread_mutex_lock(&roster->lock);
    member = find(roster->first, key);
    if (member) {
        /* It stays linked meanwhile, so that its users can step past it. */
        member->leaving = true;
        while (member->users)
            pthread_cond_wait(&roster->released, &roster->lock);
        while (*link != member)
            link = &(*link)->next;
        *link = member->next;
    }
    pthread_mutex_unlock(&roster->lock);
    return member;
}
