/*
 * ROCr's table of its own functions. Every call from outside goes through it, however the caller
 * found the function, and a tool may replace the entries.
 */
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ven_amd_loader.h>

#include "base/fault.h"

/* hsa_api_trace.h is C++, so the entries are numbered here. ROCr only ever appends to the table. */
/* clang-format off */
#define HSA_QUEUE_STORES(X) \
    X(15, hsa_queue_store_write_index_relaxed) X(16, hsa_queue_store_write_index_screlease)
#define HSA_QUEUE_SWAPS(X) \
    X(17, hsa_queue_cas_write_index_scacq_screl) X(18, hsa_queue_cas_write_index_scacquire) \
    X(19, hsa_queue_cas_write_index_relaxed) X(20, hsa_queue_cas_write_index_screlease)
#define HSA_QUEUE_ADDS(X) \
    X(21, hsa_queue_add_write_index_scacq_screl) X(22, hsa_queue_add_write_index_scacquire) \
    X(23, hsa_queue_add_write_index_relaxed) X(24, hsa_queue_add_write_index_screlease)
#define HSA_FUNCTIONS(X) \
    X(7, hsa_queue_create) \
    X(9, hsa_queue_destroy) \
    X(10, hsa_queue_inactivate) \
    X(11, hsa_queue_load_read_index_scacquire) \
    X(13, hsa_queue_load_write_index_scacquire) \
    HSA_QUEUE_STORES(X) \
    HSA_QUEUE_SWAPS(X) \
    HSA_QUEUE_ADDS(X) \
    X(35, hsa_memory_copy) \
    X(37, hsa_signal_create) \
    X(38, hsa_signal_destroy) \
    X(40, hsa_signal_load_scacquire) \
    X(42, hsa_signal_store_screlease) \
    X(84, hsa_executable_destroy) \
    X(85, hsa_executable_load_code_object) \
    X(86, hsa_executable_freeze) \
    X(93, hsa_executable_symbol_get_info) \
    X(95, hsa_status_string) \
    X(98, hsa_system_get_major_extension_table) \
    X(120, hsa_executable_load_agent_code_object) \
    X(122, hsa_executable_get_symbol_by_name)
/* clang-format on */

#define HSA_POINTER(entry, name) __typeof__(&name) name;

struct hsa_functions {
    HSA_FUNCTIONS(HSA_POINTER)
};

/* What the table held before our hooks: ROCr's functions, or another tool's. */
extern struct hsa_functions rocr;
extern hsa_ven_amd_loader_1_01_pfn_t rocr_loader;

/* Fills in the two above from ROCr's HsaApiTable, then puts in those of `hooks` that are set. */
int hsa_api_attach(void *table, const struct hsa_functions *hooks, struct fault *fault);

/* 0, or a negative errno after describing the failure of `call`. */
int hsa_api_check(hsa_status_t status, const char *call, struct fault *fault);
