/* The signatures of the driver functions that we hook. */
#pragma once

#include "cuda/driver.h"

struct call {
    void *real;         /* Has the signature of the hooked function. */
    const void *caller; /* An address in the code that called. */
};

/* clang-format off */
/* For each signature: its parameters, then the same as arguments. */
#define CUDA_SIGNATURE_init (unsigned flags), (flags)
#define CUDA_SIGNATURE_get_address \
    (const char *name, void **found, int version, cuuint64_t flags), (name, found, version, flags)
#define CUDA_SIGNATURE_get_address_v2 \
    (const char *name, void **found, int version, cuuint64_t flags, void *status), \
    (name, found, version, flags, status)
#define CUDA_SIGNATURE_module_file (CUmodule *module, const char *path), (module, path)
#define CUDA_SIGNATURE_module_data (CUmodule *module, const void *image), (module, image)
#define CUDA_SIGNATURE_module_options \
    (CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values), \
    (module, image, count, options, values)
#define CUDA_LIBRARY_ARGUMENTS \
    library, image, options, values, count, library_options, library_values, library_count
#define CUDA_SIGNATURE_library_data \
    (CUlibrary *library, const void *image, CUjit_option *options, void **values, unsigned count, \
     CUlibraryOption *library_options, void **library_values, unsigned library_count), \
    (CUDA_LIBRARY_ARGUMENTS)
#define CUDA_SIGNATURE_library_file CUDA_SIGNATURE_library_data
#define CUDA_SIGNATURE_module_unload (CUmodule module), (module)
#define CUDA_SIGNATURE_library_unload (CUlibrary library), (library)
#define CUDA_SIGNATURE_context_create_v2 \
    (CUcontext *context, unsigned flags, CUdevice device), (context, flags, device)
#define CUDA_SIGNATURE_context_create_v3 \
    (CUcontext *context, void *affinity, int count, unsigned flags, CUdevice device), \
    (context, affinity, count, flags, device)
#define CUDA_SIGNATURE_context_create_v4 \
    (CUcontext *context, void *parameters, unsigned flags, CUdevice device), \
    (context, parameters, flags, device)
#define CUDA_SIGNATURE_context_destroy (CUcontext context), (context)
#define CUDA_SIGNATURE_context_attach (CUcontext *context, unsigned flags), (context, flags)
#define CUDA_SIGNATURE_context_detach CUDA_SIGNATURE_context_destroy
#define CUDA_SIGNATURE_primary_retain (CUcontext *context, CUdevice device), (context, device)
#define CUDA_SIGNATURE_primary_release (CUdevice device), (device)
#define CUDA_SIGNATURE_primary_reset (CUdevice device), (device)
#define CUDA_SIGNATURE_capture_begin (CUstream stream, CUstreamCaptureMode mode), (stream, mode)
#define CUDA_SIGNATURE_capture_begin_graph \
    (CUstream stream, CUgraph graph, const void *nodes, const void *edges, size_t count, \
     CUstreamCaptureMode mode), \
    (stream, graph, nodes, edges, count, mode)
#define CUDA_SIGNATURE_capture_end (CUstream stream, CUgraph *graph), (stream, graph)
#define CUDA_SIGNATURE_capture_begin_cig (CUstream stream, void *parameters), (stream, parameters)
#define CUDA_SIGNATURE_capture_end_cig (CUstream stream), (stream)
#define CUDA_SIGNATURE_stream_destroy (CUstream stream), (stream)
#define CUDA_SIGNATURE_green_destroy (CUgreenCtx green), (green)
#define CUDA_SIGNATURE_link_create \
    (unsigned count, CUjit_option *options, void **values, CUlinkState *link), \
    (count, options, values, link)
#define CUDA_SIGNATURE_link_data \
    (CUlinkState link, CUjitInputType type, void *data, size_t size, const char *name, \
     unsigned count, CUjit_option *options, void **values), \
    (link, type, data, size, name, count, options, values)
#define CUDA_SIGNATURE_link_file \
    (CUlinkState link, CUjitInputType type, const char *path, unsigned count, \
     CUjit_option *options, void **values), \
    (link, type, path, count, options, values)
#define CUDA_SIGNATURE_link_complete \
    (CUlinkState link, void **cubin, size_t *size), (link, cubin, size)
#define CUDA_SIGNATURE_link_destroy (CUlinkState link), (link)
#define CUDA_LAUNCH_PARAMETERS \
    CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
    unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments
#define CUDA_LAUNCH_ARGUMENTS \
    kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, arguments
#define CUDA_SIGNATURE_launch (CUDA_LAUNCH_PARAMETERS, void **extra), (CUDA_LAUNCH_ARGUMENTS, extra)
#define CUDA_SIGNATURE_launch_cooperative (CUDA_LAUNCH_PARAMETERS), (CUDA_LAUNCH_ARGUMENTS)
#define CUDA_SIGNATURE_launch_configured \
    (const void *shape, CUfunction kernel, void **arguments, void **extra), \
    (shape, kernel, arguments, extra)
#define CUDA_SIGNATURE_launch_graph (CUgraphExec graph, CUstream stream), (graph, stream)
#define CUDA_SIGNATURE_launch_graph_per_thread CUDA_SIGNATURE_launch_graph

#define CUDA_LAUNCH_SIGNATURES(X) X(launch) X(launch_cooperative) X(launch_configured)
#define CUDA_SIGNATURES(X) \
    CUDA_LAUNCH_SIGNATURES(X) X(launch_graph) X(launch_graph_per_thread) \
    X(context_attach) X(context_detach) \
    X(init) X(get_address) X(get_address_v2) X(module_file) X(module_data) X(module_options) \
    X(library_data) X(library_file) X(module_unload) X(library_unload) X(context_create_v2) \
    X(context_create_v3) X(context_create_v4) X(context_destroy) X(primary_retain) \
    X(primary_release) X(primary_reset) X(capture_begin) X(capture_begin_graph) X(capture_end) \
    X(capture_begin_cig) X(capture_end_cig) X(stream_destroy) X(green_destroy) \
    X(link_create) X(link_data) X(link_file) X(link_complete) X(link_destroy)
/* clang-format on */

#define CUDA_UNWRAP(...) __VA_ARGS__
#define CUDA_APPLY(macro, ...) macro(__VA_ARGS__)

#define CUDA_TYPE_WITH(signature, parameters, arguments)                                           \
    typedef CUresult(*cuda_##signature##_function) parameters;
#define CUDA_TYPE(signature) CUDA_APPLY(CUDA_TYPE_WITH, signature, CUDA_SIGNATURE_##signature)
CUDA_SIGNATURES(CUDA_TYPE)

/*
 * Declares cuda_on_<signature>(), which takes the call and its arguments. Handlers run between
 * hook_enter() and hook_leave(), with the driver open.
 */
#define CUDA_HANDLER_WITH(signature, parameters, arguments)                                        \
    CUresult cuda_on_##signature(struct call call, CUDA_UNWRAP parameters)
#define CUDA_HANDLER(signature) CUDA_APPLY(CUDA_HANDLER_WITH, signature, CUDA_SIGNATURE_##signature)

/* The real function of a call: CUDA_REAL(call, module_unload)(module). */
#define CUDA_REAL(call, signature) ((cuda_##signature##_function)(call).real)
