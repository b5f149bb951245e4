#include "cuda/graph_launch.h"

#include "core/config.h"
#include "cuda/eager_load.h"
#include "cuda/sass/replay.h"
#include "cuda/sass/sass.h"

bool graph_launch_matters(void)
{
    return eager_load_is_on() || config_get()->sass;
}

/* `implied` is the stream that NULL stands for. */
static CUresult launch(struct call call, CUgraphExec graph, CUstream stream, CUstream implied)
{
    cuda_launch_graph_function whole = CUDA_REAL(call, launch_graph);
    CUcontext new = eager_load_is_on() ? eager_load_before_launch() : NULL;
    CUresult result =
        sass_is_on() ? replay_graph(whole, graph, stream ? stream : implied) : whole(graph, stream);

    return eager_load_after_launch(new, result);
}

CUresult cuda_on_launch_graph(struct call call, CUgraphExec graph, CUstream stream)
{
    return launch(call, graph, stream, CU_STREAM_LEGACY);
}

CUresult cuda_on_launch_graph_per_thread(struct call call, CUgraphExec graph, CUstream stream)
{
    return launch(call, graph, stream, CU_STREAM_PER_THREAD);
}
