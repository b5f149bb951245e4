#include "cc/clang/dominators.h"

#include "base/hash.h"
#include "base/oom.h"

uint32_t dominators_position(const struct dominators *graph, LLVMBasicBlockRef block)
{
    struct table_search search = table_search(&graph->by_address, hash_mix(0, (uintptr_t)block));
    uint32_t position = 0;

    while (table_next(&search, &position) && graph->blocks.items[position].block != block)
        ;
    return position;
}

/* UNREACHED after the last. */
static uint32_t successor(const struct dominators *graph, uint32_t block, unsigned which)
{
    LLVMValueRef end = llvm.LLVMGetBasicBlockTerminator(graph->blocks.items[block].block);

    if (!end || which >= llvm.LLVMGetNumSuccessors(end))
        return UNREACHED;
    return dominators_position(graph, llvm.LLVMGetSuccessor(end, which));
}

/* Lists in `order` the blocks that can be reached, by rank, and returns how many they are. */
static uint32_t rank_blocks(struct dominators *graph, uint32_t *order)
{
    ARRAY(struct visit {
        uint32_t block;
        unsigned edge;
    })
    path = {0};
    uint32_t count = 0;

    oom_unless(array_push(&path, (struct visit){0}));
    while (path.count) {
        struct visit *visit = &path.items[path.count - 1];
        uint32_t next = successor(graph, visit->block, visit->edge++);

        if (next == UNREACHED) {
            graph->blocks.items[visit->block].rank = count;
            order[count++] = visit->block;
            path.count--;
        } else if (!graph->blocks.items[next].entries++) {
            oom_unless(array_push(&path, (struct visit){next, 0}));
        }
    }
    free(path.items);
    return count;
}

static uint32_t common_dominator(const struct block *blocks, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (blocks[a].rank < blocks[b].rank)
            a = blocks[a].dominator;
        else
            b = blocks[b].dominator;
    }
    return a;
}

/* Moves the dominator of each block that `from` leads to up to one that they share. */
static bool narrow_successors(struct dominators *graph, uint32_t from)
{
    struct block *blocks = graph->blocks.items;
    bool changed = false;
    uint32_t to;

    for (unsigned edge = 0; (to = successor(graph, from, edge)) != UNREACHED; edge++) {
        uint32_t old = blocks[to].dominator;

        blocks[to].dominator = old == UNREACHED ? from : common_dominator(blocks, old, from);
        changed |= blocks[to].dominator != old;
    }
    return changed;
}

void dominators_find(struct dominators *graph, LLVMValueRef function)
{
    uint32_t *order, reached;
    bool changed = true;

    for (LLVMBasicBlockRef block = llvm.LLVMGetFirstBasicBlock(function); block;
         block = llvm.LLVMGetNextBasicBlock(block))
        oom_unless(
            table_insert(&graph->by_address, hash_mix(0, (uintptr_t)block), graph->blocks.count) &&
            array_push(&graph->blocks, (struct block){.block = block, .dominator = UNREACHED}));
    if (!graph->blocks.count)
        return;
    order = calloc(graph->blocks.count, sizeof(*order));
    oom_unless(order);
    reached = rank_blocks(graph, order);
    graph->blocks.items[0].dominator = 0;
    while (changed) {
        changed = false;
        for (uint32_t i = reached; i-- > 0;)
            changed |= narrow_successors(graph, order[i]);
    }
    free(order);
}

void dominators_free(struct dominators *graph)
{
    free(graph->blocks.items);
    table_free(&graph->by_address);
}

bool dominators_guard(const struct dominators *graph, uint32_t gate, uint32_t block)
{
    while (block != gate && block != 0 && block != UNREACHED)
        block = graph->blocks.items[block].dominator;
    return block == gate;
}
