/* The readers of each kind of file in a project. Each adds what it finds to the project, and adds
 * what it cannot parse, or passes over, to the project's `skipped`. */
#pragma once

#include "project/project.h"
#include "project/walk.h"

/* A line that a notebook or a shell would run. */
struct command {
    const char *text;
    const char *file;
    size_t line;
};

typedef LIST(struct command) command_list;

/* What can be judged only once all the code is read. */
struct code_facts {
    import_list imports;
    command_list commands; /* those in notebooks that may install something */
    bool places_softly;    /* it lets TensorFlow take the CPU in place of a GPU that it names */
};

/* Reads a script or notebook for claims and hazards, and adds to `facts`. */
void code_read(struct project *project, const char *file, struct code_facts *facts);

/* Picks the files that count among those that declare dependencies, and adds needs and claims. */
void declared_read(struct project *project, const struct project_files *files);

/* Adds what `pip install` asks for in the notebooks' commands, and then in a README or Dockerfile
 * among `notes`. Call it after declared_read, since those files count for more. */
void commands_read(struct project *project, command_list in_notebooks, struct strings notes);

/* A requirements file, or a saved `pip list` or `conda list`. */
void requirements_read(struct project *project, const char *file);
/* One line for pip that stands in another kind of file. It may be "-r FILE". */
void requirements_read_line(struct project *project, const char *file, size_t number,
                            const char *line);
/* A file that a line of another names, from that one's folder. */
void requirements_include(struct project *project, const char *file, size_t number,
                          const char *name);
/* Whether a file whose name leaves it open is one for requirements_read. */
bool requirements_recognize(const struct project *project, const char *file);

/* These two also read the lock beside the file. */
void manifests_read_pyproject(struct project *project, const char *file);
void manifests_read_pipfile(struct project *project, const char *file);

void setuptools_read_script(struct project *project, const char *file);
void setuptools_read_config(struct project *project, const char *file);

/* poetry.lock, pdm.lock, uv.lock or Pipfile.lock. It pins the needs from index `first` on, which
 * are its manifest's. Its other packages become constraints. */
void locks_read_for(struct project *project, const char *file, size_t first);
/* For a lock that has no manifest, and so asks for its packages itself. */
void locks_read_alone(struct project *project, const char *file);

/* Whether the text is that of an environment.yml. */
bool environments_is_conda(const char *text);
void environments_read_conda(struct project *project, const char *file);
void environments_read_cog(struct project *project, const char *file);
/* runtime.txt and .python-version. */
void environments_read_python(struct project *project, const char *file);
/* apt.txt and the like, with the name of a system's package on each line. */
void environments_read_system(struct project *project, const char *file);

/* Adds the names in a README's lists of packages to `mentioned`. */
void prose_lists_read(struct project *project, const char *file);

/* These add a claim for each version stated in passing, such as "tested with TensorFlow 1.12". */
void notes_read(struct project *project, const char *file);
void notes_read_line(struct project *project, const char *file, size_t number, const char *line);
/* For a line that a shell or a notebook runs. It also adds a hazard for CUDA_VISIBLE_DEVICES. */
void notes_read_command(struct project *project, const char *file, size_t number, const char *line);
