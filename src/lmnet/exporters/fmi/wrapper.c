/* The FMI 2.0 functions for co-simulation, around model.c. Whoever compiles this supplies fmi2Functions.h. */
#include "fmu.h"

#include "fmi2Functions.h"

#include <math.h>
#include <string.h>

/* A value reference is a position in `values`. */
enum {
    FIRST_OUTPUT = MODEL_N_INPUTS,
    SCORE = FIRST_OUTPUT + MODEL_N_OUTPUTS,
    FIRST_STATE = SCORE + FMU_HAS_SCORE,
    N_VALUES = FIRST_STATE + FMU_N_STATES
};

typedef struct {
    double values[N_VALUES];
    int initialised, outputs_current;
#ifdef FMU_DT
    model_state state;
    double start_time, samples_done;
#endif
} Snapshot;

typedef struct {
    Snapshot now;
    fmi2CallbackFunctions callbacks;
    char name[128];
} Instance;

static fmi2Status fail(fmi2Component c, const char *message)
{
    const Instance *instance = c;
    if (instance && instance->callbacks.logger)
        instance->callbacks.logger(instance->callbacks.componentEnvironment, instance->name, fmi2Error,
                                   "logStatusError", "%s", message);
    return fmi2Error;
}

static Snapshot *now_of(fmi2Component c) { return &((Instance *)c)->now; }

#ifdef FMU_DT
/* A time that is this close to a sampling instant, in samples, counts as that instant. */
#define TOLERANCE 1e-4

static fmi2Status take_sample(fmi2Component c, model_state *state)
{
    double *values = now_of(c)->values;
#if FMU_HAS_SCORE
    values[SCORE] = model_extrapolation(state, values);
#endif
    if (model_step(state, values, values + FIRST_OUTPUT)) return fail(c, "An input or the state is not finite.");
    return fmi2OK;
}

/* The outputs of the next sample, which is not taken yet. */
static fmi2Status update_outputs(fmi2Component c)
{
    Snapshot *now = now_of(c);
    if (!now->initialised) model_init_from(&now->state, now->values + FIRST_STATE);
    model_state copy = now->state;
    return take_sample(c, &copy);
}

/* The model takes each sample from the start of the step up to, but without, its end. */
fmi2Status fmi2DoStep(fmi2Component c, fmi2Real time, fmi2Real size, fmi2Boolean no_rollback)
{
    Snapshot *now = now_of(c);
    const double end = (time + size - now->start_time) / FMU_DT;
    (void)no_rollback;
    if (!now->initialised || !(size >= 0) || !isfinite(end))
        return fail(c, "A step needs an initialised FMU and a finite size that is not negative.");
    for (; now->samples_done < end - TOLERANCE; now->samples_done++)
        if (take_sample(c, &now->state) != fmi2OK) return fmi2Error;
    /* Outputs that need no present input are known at the next sampling instant already. */
    return !FMU_FEEDTHROUGH && now->samples_done < end + TOLERANCE ? update_outputs(c) : fmi2OK;
}
#else
static fmi2Status update_outputs(fmi2Component c)
{
    double *values = now_of(c)->values;
#if FMU_HAS_SCORE
    values[SCORE] = model_extrapolation(values);
#endif
    if (model_predict(values, values + FIRST_OUTPUT)) return fail(c, "An input is not finite, or is no level's code.");
    return fmi2OK;
}

fmi2Status fmi2DoStep(fmi2Component c, fmi2Real time, fmi2Real size, fmi2Boolean no_rollback)
{
    (void)time, (void)size, (void)no_rollback;
    const fmi2Status status = update_outputs(c);
    now_of(c)->outputs_current = status == fmi2OK;
    return status;
}
#endif

const char *fmi2GetTypesPlatform(void) { return "default"; }
const char *fmi2GetVersion(void) { return "2.0"; }

fmi2Status fmi2Reset(fmi2Component c)
{
    static const double start[N_VALUES] = {FMU_START_VALUES};
    memset(now_of(c), 0, sizeof(Snapshot));
    memcpy(now_of(c)->values, start, sizeof start);
    return fmi2OK;
}

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean logging)
{
    Instance *instance = calloc(1, sizeof(Instance));
    (void)resources, (void)visible, (void)logging;
    if (!instance) return NULL;
    if (callbacks) instance->callbacks = *callbacks;
    if (name) strncpy(instance->name, name, sizeof instance->name - 1);
    if (type != fmi2CoSimulation || !guid || strcmp(guid, FMU_GUID)) {
        fail(instance, "This FMU is for co-simulation, with the model description that it came with.");
        free(instance);
        return NULL;
    }
    fmi2Reset(instance);
    return instance;
}

void fmi2FreeInstance(fmi2Component c) { free(c); }

fmi2Status fmi2SetupExperiment(fmi2Component c, fmi2Boolean has_tolerance, fmi2Real tolerance, fmi2Real start,
                               fmi2Boolean has_stop, fmi2Real stop)
{
    (void)c, (void)has_tolerance, (void)tolerance, (void)start, (void)has_stop, (void)stop;
#ifdef FMU_DT
    now_of(c)->start_time = start;
#endif
    return fmi2OK;
}

fmi2Status fmi2ExitInitializationMode(fmi2Component c)
{
    const fmi2Status status = update_outputs(c);
    now_of(c)->initialised = now_of(c)->outputs_current = status == fmi2OK;
    return status;
}

fmi2Status fmi2GetReal(fmi2Component c, const fmi2ValueReference references[], size_t count, fmi2Real values[])
{
    Snapshot *now = now_of(c);
    for (size_t k = 0; k < count; k++) {
        const fmi2ValueReference at = references[k];
        if (at >= N_VALUES) return fail(c, "No variable has this value reference.");
        if ((int)at >= FIRST_OUTPUT && at < FIRST_STATE && !now->outputs_current) {
            if (update_outputs(c) != fmi2OK) return fmi2Error;
            now->outputs_current = 1;
        }
        values[k] = now->values[at];
    }
    return fmi2OK;
}

fmi2Status fmi2SetReal(fmi2Component c, const fmi2ValueReference references[], size_t count, const fmi2Real values[])
{
    Snapshot *now = now_of(c);
    for (size_t k = 0; k < count; k++) {
        const fmi2ValueReference at = references[k];
        if (at >= N_VALUES || ((int)at >= FIRST_OUTPUT && (at < FIRST_STATE || now->initialised)))
            return fail(c, "Only inputs can be set and, until initialisation ends, the starting state.");
        now->values[at] = values[k];
    }
#ifdef FMU_DT
    if (now->initialised) return fmi2OK; /* The outputs are held until the next sample. */
#endif
    now->outputs_current = 0;
    return fmi2OK;
}

fmi2Status fmi2DeSerializeFMUstate(fmi2Component c, const fmi2Byte bytes[], size_t size, fmi2FMUstate *saved)
{
    if (size != sizeof(Snapshot)) return fail(c, "This is not a state of this FMU.");
    if (!(*saved = malloc(size))) return fail(c, "There is no memory for the state.");
    memcpy(*saved, bytes, size);
    return fmi2OK;
}

fmi2Status fmi2SerializeFMUstate(fmi2Component c, fmi2FMUstate saved, fmi2Byte bytes[], size_t size)
{
    if (size < sizeof(Snapshot)) return fail(c, "There is too little room for the state.");
    memcpy(bytes, saved, sizeof(Snapshot));
    return fmi2OK;
}

fmi2Status fmi2GetFMUstate(fmi2Component c, fmi2FMUstate *saved)
{
    if (!*saved && !(*saved = malloc(sizeof(Snapshot)))) return fail(c, "There is no memory for the state.");
    memcpy(*saved, now_of(c), sizeof(Snapshot));
    return fmi2OK;
}

fmi2Status fmi2SetFMUstate(fmi2Component c, fmi2FMUstate saved)
{
    memcpy(now_of(c), saved, sizeof(Snapshot));
    return fmi2OK;
}

fmi2Status fmi2FreeFMUstate(fmi2Component c, fmi2FMUstate *saved)
{
    (void)c;
    if (saved) free(*saved), *saved = NULL;
    return fmi2OK;
}

fmi2Status fmi2SerializedFMUstateSize(fmi2Component c, fmi2FMUstate saved, size_t *size)
{
    (void)c, (void)saved;
    *size = sizeof(Snapshot);
    return fmi2OK;
}

#include "unused.h"
