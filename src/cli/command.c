#include "cli/command.h"

const struct command command_table[] = {
    {
        .name = "install",
        .function = command_install,
        .operands = "[SPEC]",
        .defaults_to_project = true,
        .groups = GROUP_JSON | GROUP_INSTALL | GROUP_CONTENTS | GROUP_CHECK | GROUP_STACK |
                  GROUP_MACHINE | GROUP_SOURCES,
        .summary = "Install TensorFlow with its CUDA and cuDNN, and prove that it trains",
        .examples = "install tf1.15\n"
                    "install ./repo\n"
                    "install\n"
                    "install tensorflow-gpu==1.15.5 -p ./env --require-gpu\n"
                    "install tf2.4 --python 3.6 -r requirements.txt\n"
                    "install tf2.10 --cuda /usr/local/cuda-11.2 --cudnn cudnn-8.1.tgz\n"
                    "install tf1.15 --mirror tuna\n"
                    "install tf1.15 --offline --mirror /media/usb/mirror",
    },
    {
        .name = "plan",
        .function = command_plan,
        .operands = "[SPEC]",
        .defaults_to_project = true,
        .groups = GROUP_JSON | GROUP_INSTALL | GROUP_CONTENTS | GROUP_CHECK | GROUP_STACK |
                  GROUP_MACHINE | GROUP_SOURCES,
        .summary = "Say what install would do, and why; change nothing",
        .examples = "plan tf1.15\n"
                    "plan ./repo --tf 1.14\n"
                    "plan tf1.15 --gpu 6.1 --driver 470.82\n"
                    "plan tf1.15 --machine node.json --json",
    },
    {
        .name = "lock",
        .function = command_lock,
        .operands = "[DIR|ENV]",
        .defaults_to_project = true,
        .groups = GROUP_JSON | GROUP_LOCK | GROUP_INSTALL | GROUP_CONTENTS | GROUP_STACK |
                  GROUP_MACHINE | GROUP_SOURCES,
        .summary = "Write envfix.lock: the stack and every package, with hashes",
        .examples = "lock ./repo\n"
                    "lock\n"
                    "lock tf1.15 -o tf1.15.lock",
    },
    {
        .name = "matrix",
        .function = command_matrix,
        .operands = "[SPEC]",
        .groups = GROUP_JSON | GROUP_MACHINE,
        .summary = "Show what each TensorFlow needs, and how it fits this machine",
        .examples = "matrix\n"
                    "matrix --gpu \"RTX 4090\"\n"
                    "matrix tf1.15 --platform win-64",
    },
    {
        .name = "run",
        .function = command_run,
        .operands = "[ENV] -- COMMAND...",
        .groups = GROUP_RUN,
        .runs_user_command = true,
        .summary = "Run a command in an environment",
        .examples = "run tf1.15 -- python train.py\n"
                    "run -- python train.py\n"
                    "run tf1.15 --explain -- python train.py\n"
                    "run tf1.15 -- pip install keras",
    },
    {
        .name = "shell",
        .function = command_shell,
        .operands = "[ENV]",
        .summary = "Start a shell in an environment",
        .examples = "shell tf1.15\n"
                    "shell",
    },
    {
        .name = "kernel",
        .function = command_kernel,
        .operands = "[ENV]",
        .groups = GROUP_JSON,
        .summary = "Register an environment with Jupyter",
        .examples = "kernel tf1.15",
    },
    {
        .name = "verify",
        .function = command_verify,
        .operands = "[ENV]",
        .groups = GROUP_JSON | GROUP_VERIFY | GROUP_ENGINE,
        .summary = "Check on the GPU that training works, and works again",
        .examples = "verify tf1.15\n"
                    "verify ./repo\n"
                    "verify tf1.15 --runs 5 --device 1\n"
                    "verify ./venv --level native --json\n"
                    "verify --image envfix:tf1.15",
    },
    {
        .name = "report",
        .function = command_report,
        .operands = "FILE...",
        .groups = GROUP_JSON,
        .summary = "Merge what `verify --json` found on many machines",
        .examples = "report results/*.json\n"
                    "report results --json",
    },
    {
        .name = "explain",
        .function = command_explain,
        .operands = "[LOG] [ENV]",
        .groups = GROUP_JSON,
        .summary = "Name the cause in a log, from a file or standard input",
        .examples = "explain train.log\n"
                    "explain train.log ./venv\n"
                    "explain notebook.ipynb --lang zh",
    },
    {
        .name = "doctor",
        .function = command_doctor,
        .operands = "[ENV]",
        .groups = GROUP_JSON | GROUP_DOCTOR,
        .summary = "Find what is wrong with an environment; change nothing",
        .examples = "doctor\n"
                    "doctor base --project ./repo\n"
                    "doctor /usr/bin/python3 --json",
    },
    {
        .name = "repair",
        .function = command_repair,
        .operands = "[ENV]",
        .groups = GROUP_JSON | GROUP_REPAIR | GROUP_CHECK | GROUP_SOURCES,
        .summary = "Mend what doctor finds, in a way that can be undone",
        .examples = "repair base --dry-run\n"
                    "repair ./venv -y\n"
                    "repair ./venv --undo",
    },
    {
        .name = "ps",
        .function = command_ps,
        .operands = "",
        .groups = GROUP_JSON,
        .summary = "Show who holds GPU memory",
        .examples = "ps",
    },
    {
        .name = "detect",
        .function = command_detect,
        .operands = "",
        .groups = GROUP_JSON,
        .summary = "Show the driver, GPUs, CPU and C library",
        .examples = "detect\n"
                    "detect --json > node.json",
    },
    {
        .name = "list",
        .function = command_list,
        .operands = "",
        .groups = GROUP_JSON,
        .summary = "List the environments that envfix has made",
        .examples = "list",
    },
    {
        .name = "remove",
        .function = command_remove,
        .operands = "ENV",
        .groups = GROUP_JSON,
        .summary = "Delete an environment that envfix has made",
        .examples = "remove tf1.15\n"
                    "remove ./repo\n"
                    "remove ./env -y",
    },
    {
        .name = "clean",
        .function = command_clean,
        .operands = "",
        .groups = GROUP_JSON,
        .summary = "Empty the store of downloads; environments keep working",
        .examples = "clean",
    },
    {
        .name = "dockerfile",
        .function = command_dockerfile,
        .operands = "[SPEC]",
        .defaults_to_project = true,
        .groups = GROUP_JSON | GROUP_RECIPE | GROUP_CONTENTS | GROUP_STACK | GROUP_MACHINE,
        .summary = "Print a Dockerfile that needs neither envfix nor NVIDIA's images",
        .examples = "dockerfile tf1.15 > Dockerfile\n"
                    "dockerfile tf2.10 --gpu A100 -r requirements.txt > Dockerfile\n"
                    "dockerfile tf1.15 --format apptainer > tf1.15.def",
    },
    {
        .name = "image",
        .function = command_image,
        .operands = "[SPEC]",
        .defaults_to_project = true,
        .groups = GROUP_JSON | GROUP_IMAGE | GROUP_ENGINE | GROUP_CONTENTS | GROUP_CHECK |
                  GROUP_STACK | GROUP_MACHINE,
        .summary = "Build that Dockerfile, and verify inside the image",
        .examples = "image tf1.15\n"
                    "image tf2.10 -t lab/train:1 -r requirements.txt --engine podman",
    },
    {
        .name = "mirror",
        .function = command_mirror,
        .operands = "[SPEC...] -o DIR",
        .defaults_to_project = true,
        .groups = GROUP_JSON | GROUP_MIRROR | GROUP_STACK | GROUP_MACHINE | GROUP_SOURCES,
        .summary = "Gather the archives in a folder, for machines with no network",
        .examples = "mirror tf1.15 -o /media/usb/mirror\n"
                    "mirror -o /media/usb/mirror\n"
                    "mirror tf1.15 tf2.10 --machine node.json -o /media/usb/mirror",
    },
    {
        .name = "completion",
        .function = command_completion,
        .operands = "bash|zsh|fish|powershell",
        .summary = "Print the script that completes commands in a shell",
        .examples = "completion bash > ~/.local/share/bash-completion/completions/envfix\n"
                    "completion fish > ~/.config/fish/completions/envfix.fish\n"
                    "completion powershell | Out-String | Invoke-Expression",
    },
    {
        .name = "manual",
        .function = command_manual,
        .operands = "",
        .summary = "Print the manual page",
        .examples = "manual | man -l -",
    },
    {
        .name = "notices",
        .function = command_notices,
        .operands = "",
        .summary = "Print the licences of envfix and of the libraries inside it",
        .examples = "notices",
    },
    {0},
};

const struct command *command_find(const char *name)
{
    const struct command *command = command_table;
    while (command->name && !text_equal(command->name, name))
        command++;
    return command->name ? command : NULL;
}

size_t command_min_operands(const struct command *command)
{
    if (command->runs_user_command)
        return 2;
    return *command->operands && *command->operands != '[' ? 1 : 0;
}

size_t command_max_operands(const struct command *command)
{
    if (text_matches(command->operands, "*...*"))
        return SIZE_MAX;
    if (text_matches(command->operands, "*] [*"))
        return 2;
    return *command->operands ? 1 : 0;
}

const char *command_operand(const struct invocation *call)
{
    return call->operands.count ? call->operands.items[0] : NULL;
}
