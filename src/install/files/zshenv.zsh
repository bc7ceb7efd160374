# `envfix shell` points ZDOTDIR here. This hands start-up back to the user's own files, and puts
# the environment first once they have run, since they may put another Python on PATH.
if [[ -n $ENVFIX_ZDOTDIR ]]; then ZDOTDIR=$ENVFIX_ZDOTDIR; else unset ZDOTDIR; fi
unset ENVFIX_ZDOTDIR
[[ -f ${ZDOTDIR:-$HOME}/.zshenv ]] && source ${ZDOTDIR:-$HOME}/.zshenv

_envfix_enter() {
    export PATH=$ENVFIX_PREFIX/bin:$PATH CONDA_PREFIX=$ENVFIX_PREFIX
    psvar[9]=$ENVFIX_NAME
    PS1="(%9v) $PS1"
    precmd_functions=(${precmd_functions:#_envfix_enter})
}
precmd_functions+=(_envfix_enter)
