/*
 * What the driver's compiler says of a program. The interpreter needs neither registers nor frames,
 * so unless STANDIN_PTXAS names a real assembler to ask, every function has 32 and none.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "tests/drivers/cuda/driver.h"

static uintptr_t option_value(struct jit jit, CUjit_option name)
{
    for (unsigned i = 0; i < jit.count; i++)
        if (jit.names[i] == name)
            return (uintptr_t)jit.values[i];
    return 0;
}

static void add_options(const struct program *program, struct jit jit, struct command *ptxas)
{
    char *words = strdup(buffer_string(&program->ptxas_options)), *rest = words;

    for (char *word; (word = strsep(&rest, " "));)
        if (*word)
            command_add(ptxas, word);
    free(words);
    if (option_value(jit, CU_JIT_MAX_REGISTERS))
        command_addf(ptxas, "-maxrregcount=%u", (unsigned)option_value(jit, CU_JIT_MAX_REGISTERS));
    if (option_value(jit, CU_JIT_THREADS_PER_BLOCK))
        command_addf(ptxas, "-maxntid=%u", (unsigned)option_value(jit, CU_JIT_THREADS_PER_BLOCK));
}

static CUresult assemble(const char *assembler, struct program *program, struct jit jit)
{
    char source[] = "standin-XXXXXX";
    int fd = mkstemp(source), status;
    struct command ptxas = {0};
    size_t first_option;

    sim_must(fd >= 0 && !file_write_all(fd, buffer_span(&program->ptx)) && !close(fd));
    command_add_all(&ptxas, assembler, "-v", "-o", "/dev/null", source, NULL);
    command_addf(&ptxas, "-arch=sm_%d", settings.architecture);
    first_option = ptxas.words.count;
    add_options(program, jit, &ptxas);
    buffer_append_string(&program->log, "options:");
    for (size_t i = first_option; i < ptxas.words.count; i++)
        buffer_printf(&program->log, " %s", ptxas.words.items[i]);
    buffer_append_string(&program->log, "\n");
    status = command_run(&ptxas, NULL, &program->log);
    command_free(&ptxas);
    unlink(source);
    return status ? CUDA_ERROR_INVALID_PTX : CUDA_SUCCESS;
}

static void give_log(struct jit jit, CUjit_option buffer, CUjit_option size, const char *text)
{
    if (option_value(jit, buffer))
        snprintf((char *)option_value(jit, buffer), option_value(jit, size), "%s", text);
}

CUresult compiler_run(struct program *program, struct jit jit)
{
    const char *assembler = getenv("STANDIN_PTXAS");
    CUresult status = CUDA_SUCCESS;

    if (assembler && program->ptx.size)
        status = assemble(assembler, program, jit);
    else
        buffer_append_string(&program->log, "Function properties for all\n 0 bytes stack frame\n");
    if (status)
        give_log(jit, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                 strchr(buffer_string(&program->log), '\n') + 1);
    else if (option_value(jit, CU_JIT_LOG_VERBOSE))
        give_log(jit, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                 buffer_string(&program->log));
    return status;
}

int compiler_registers(const struct program *program, const char *kernel)
{
    char heading[1000];
    const char *at;

    snprintf(heading, sizeof(heading), "Compiling entry function '%s'", kernel);
    at = strstr(buffer_string(&program->log), heading);
    at = at ? strstr(at, "Used ") : NULL;
    return at ? (int)strtol(at + strlen("Used "), NULL, 10) : 32;
}

void compiler_note_launch(const struct program *program)
{
    const char *path = getenv("STANDIN_PTXAS_LOG");

    if (path)
        sim_must(!file_overwrite(path, buffer_span(&program->log)));
}
