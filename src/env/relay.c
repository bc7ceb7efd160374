#include "env/relay.h"

#include "env/own_files.h"
#include "platform/fs.h"
#include "platform/system.h"

const struct environment *relay_open_engine(struct pool *pool,
                                            const struct environment *environment)
{
    const char *prefix = environment->prefix;
    /* Either is enough, since the other may be what has been lost. */
    if (!environment->stack.engine.tensorflow &&
        !hook_read(pool, environment_site_packages(pool, prefix)).relay)
        return NULL;
    struct environment *engine = POOL_NEW(pool, struct environment);
    if (!environment_open(pool, path_join(pool, prefix, ENVIRONMENT_ENGINE), engine, IGNORED_ERROR))
        engine->is_ours = false;
    engine->is_isolated = true;
    return engine;
}

static const char *find_lost_module(struct pool *pool, const char *prefix)
{
    EACH (file, own_files_read(pool, prefix))
        if (text_matches(file->path, "*/_envfix*.py") &&
            !fs_is_file(path_join(pool, prefix, file->path)))
            return file->path;
    return NULL;
}

static const char *describe_damage(struct pool *pool, const struct environment *environment,
                                   const struct environment *engine)
{
    const char *prefix = environment->prefix;
    const char *lost = find_lost_module(pool, prefix);
    if (!fs_is_folder(engine->prefix))
        return text_format(pool, "the engine's folder, %s, is gone", engine->prefix);
    if (!engine->python)
        return text_format(pool, "%s has lost its Python", engine->prefix);
    if (!engine->is_ours)
        return text_format(pool, "%s/" ENVIRONMENT_MANIFEST " cannot be read", engine->prefix);
    if (lost)
        return text_format(pool, "%s has lost %s", prefix, lost);
    if (!hook_read(pool, environment_site_packages(pool, prefix)).relay)
        return text_format(pool, "the hook of %s no longer starts the relay", prefix);
    return NULL;
}

bool relay_find_fault(struct pool *pool, const struct environment *environment,
                      const struct environment *engine, struct facts facts, struct finding *fault)
{
    const char *damage = describe_damage(pool, environment, engine);
    bool is_off = text_equal(system_variable("ENVFIX_RELAY"), "off");
    if (damage)
        *fault = finding_error(CAUSE("relay-engine"), NULL, damage, facts);
    else if (is_off)
        *fault = finding_error(CAUSE("relay-off"), NULL, "ENVFIX_RELAY is \"off\"", facts);
    return damage || is_off;
}
