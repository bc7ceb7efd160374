# shellcheck shell=bash
# `envfix shell` starts bash with this file. The user's own may put another Python first on PATH.
if [ -f ~/.bashrc ]; then
    # shellcheck source=/dev/null
    . ~/.bashrc
fi
export PATH="$ENVFIX_PREFIX/bin:$PATH" CONDA_PREFIX="$ENVFIX_PREFIX"
# shellcheck disable=SC2016 # expanded at each prompt, so that the name stays text
PS1='($ENVFIX_NAME) '"${PS1-}"
