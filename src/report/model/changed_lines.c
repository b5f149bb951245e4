#include "report/model/changed_lines.h"

/* False if nothing of the file is left. */
static bool narrow_file(struct model_file *file, const struct changed_file *changed)
{
    size_t kept = 0;

    if (!changed || !file->lines.count)
        return changed;
    for (size_t i = 0; i < file->lines.count; i++)
        if (changes_touch(changed, file->lines.items[i].number))
            file->lines.items[kept++] = file->lines.items[i];
    file->lines.count = kept;
    return kept;
}

void changed_lines_keep(struct model *model, const struct changes *changes)
{
    size_t kept = 0;

    for (size_t i = 0; i < model->files.count; i++) {
        struct model_file *file = &model->files.items[i];

        if (narrow_file(file, changes_find(changes, file->path)))
            model->files.items[kept++] = *file;
        else
            model_file_free(file);
    }
    model->files.count = kept;
}
