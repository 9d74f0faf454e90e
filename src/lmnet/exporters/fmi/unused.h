/* The functions that FMI 2.0 asks of every FMU, and that have nothing to do in this one. */

fmi2Status fmi2EnterInitializationMode(fmi2Component c) { return (void)c, fmi2OK; }
fmi2Status fmi2Terminate(fmi2Component c) { return (void)c, fmi2OK; }
fmi2Status fmi2CancelStep(fmi2Component c) { return fail(c, "Steps do not run in the background."); }

fmi2Status fmi2SetDebugLogging(fmi2Component c, fmi2Boolean on, size_t count, const fmi2String categories[])
{
    return (void)c, (void)on, (void)count, (void)categories, fmi2OK;
}

#define NO_VARIABLES(function, type)                                                                   \
    fmi2Status function(fmi2Component c, const fmi2ValueReference references[], size_t count, type values[]) \
    {                                                                                                  \
        return (void)references, (void)values, count ? fail(c, "All variables are real.") : fmi2OK;    \
    }
NO_VARIABLES(fmi2GetInteger, fmi2Integer)
NO_VARIABLES(fmi2GetBoolean, fmi2Boolean)
NO_VARIABLES(fmi2GetString, fmi2String)
NO_VARIABLES(fmi2SetInteger, const fmi2Integer)
NO_VARIABLES(fmi2SetBoolean, const fmi2Boolean)
NO_VARIABLES(fmi2SetString, const fmi2String)

#define NO_STATUS(function, type)                                                \
    fmi2Status function(fmi2Component c, const fmi2StatusKind kind, type *value) \
    {                                                                            \
        return (void)c, (void)kind, (void)value, fmi2Discard;                    \
    }
NO_STATUS(fmi2GetStatus, fmi2Status)
NO_STATUS(fmi2GetRealStatus, fmi2Real)
NO_STATUS(fmi2GetIntegerStatus, fmi2Integer)
NO_STATUS(fmi2GetBooleanStatus, fmi2Boolean)
NO_STATUS(fmi2GetStringStatus, fmi2String)

#define NO_DERIVATIVES(function, type)                                                                        \
    fmi2Status function(fmi2Component c, const fmi2ValueReference references[], size_t count,                 \
                        const fmi2Integer orders[], type values[])                                            \
    {                                                                                                         \
        return (void)references, (void)count, (void)orders, (void)values, fail(c, "There are no derivatives."); \
    }
NO_DERIVATIVES(fmi2SetRealInputDerivatives, const fmi2Real)
NO_DERIVATIVES(fmi2GetRealOutputDerivatives, fmi2Real)

fmi2Status fmi2GetDirectionalDerivative(fmi2Component c, const fmi2ValueReference of[], size_t n_of,
                                        const fmi2ValueReference by[], size_t n_by, const fmi2Real seed[],
                                        fmi2Real values[])
{
    (void)of, (void)n_of, (void)by, (void)n_by, (void)seed, (void)values;
    return fail(c, "There are no derivatives.");
}
