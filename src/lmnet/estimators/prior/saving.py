"""The names under which a model file refers to the user's functions, which it never holds."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from lmnet.errors import DataError
from lmnet.estimators.options import plain
from lmnet.estimators.prior.kinds import (
    BasisModel,
    Coded,
    FixedModel,
    LinearModel,
    NonlinearModel,
    Regime,
    pool_option,
    regimes_option,
)
from lmnet.estimators.prior.user_code import UserCode
from lmnet.network import Growth, Member, Model, Output, UserModel
from lmnet.network.arrays import Array

_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (BasisModel, FixedModel, LinearModel, NonlinearModel, Regime)}
_KIND = "lmnet kind"


def named_models(options: Mapping[str, Any]) -> dict[str, Coded]:
    """The options' models that hold code, by their functions' names or, where those do not tell, by their places."""
    key = "partition" if "partition" in options else "regimes"
    regimes = regimes_option(options[key]) if isinstance(options.get(key), Regime | list | tuple) else []
    places: dict[str, Any] = {f"{key}[{at}]": regime.model for at, regime in enumerate(regimes)}
    places |= {f"local[{at}]": model for at, model in enumerate(pool_option(options.get("local")))}
    places["known"] = None if options.get("known") is None else FixedModel(options["known"])
    models: dict[str, Coded] = {}
    for place, model in places.items():
        if isinstance(model, Coded) and name_of(model, models) is None:
            if not callable(model.function):
                raise DataError(f"{place} needs a function, and has {model.function!r}.")
            name = getattr(model.function, "__name__", "")
            models[name if name.isidentifier() and name not in {*models, "known"} else place] = model
    return models


def name_of(model: Coded, models: Mapping[str, Coded]) -> str | None:
    same = (name for name, other in models.items() if type(other) is type(model) and other.function is model.function)
    return next(same, None)


def saved(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as plain data, with a name in place of each function."""
    models = named_models(options)

    def encoded(value: Any) -> Any:
        if type(value) in _KINDS.values():
            code = {"function": name_of(value, models)} if isinstance(value, Coded) else {}
            names = [field.name for field in fields(value) if field.name not in ("function", "optimiser")]
            return {_KIND: type(value).__name__, **{name: encoded(getattr(value, name)) for name in names}, **code}
        if isinstance(value, pd.DataFrame):
            return value.to_dict("list")
        if isinstance(value, Mapping):
            return plain(dict(value))
        return type(value)(map(encoded, value)) if type(value) in (list, tuple) else plain(value)

    known = None if options["known"] is None else name_of(FixedModel(options["known"]), models)
    return {name: known if name == "known" else encoded(value) for name, value in options.items()}


def restored(model: Model) -> tuple[dict[str, Any], Model]:
    """The options that were `saved`, and the model with the bare functions that `load` was handed made callable."""
    members = [stage.member for output in model.outputs for growth in output.growths for stage in growth.stages]
    given = {user.name: user.function for member in members for user in member.user_models}
    functions = {name: code.model.function if isinstance(code, UserCode) else code for name, code in given.items()}
    known = model.options.get("known") or ""
    models: dict[str, Any] = {known: FixedModel(functions[known])} if known in functions else {}

    def decoded(value: Any) -> Any:
        if isinstance(value, dict) and value.get(_KIND) in _KINDS:
            arguments = {name: decoded(item) for name, item in value.items() if name != _KIND}
            if "function" not in arguments:
                return _KINDS[value[_KIND]](**arguments)
            name = arguments["function"]
            models[name] = _KINDS[value[_KIND]](**arguments | {"function": functions.get(name)})
            return models[name]
        return type(value)(map(decoded, value)) if type(value) in (list, tuple) else value

    options = {name: decoded(value) for name, value in model.options.items()} | {"known": functions.get(known)}
    if not given:
        return options, model
    if not given.keys() <= models.keys():
        raise TypeError("its options do not describe its functions")

    def callable_again(user: UserModel) -> UserModel:
        return replace(user, function=UserCode(user.name, models[user.name], model.inputs, model.named_inputs))

    def change(member: Member) -> Member:
        return replace(member, user_models=tuple(map(callable_again, member.user_models)))

    return options, replace(model, outputs=tuple(_with_members(output, change) for output in model.outputs))


def with_members(growth: Growth, change: Callable[[Member], Member], spread: Array | None) -> Growth:
    stages = tuple(replace(stage, member=change(stage.member)) for stage in growth.stages)
    return replace(growth, stages=stages, spread=spread)


def _with_members(output: Output, change: Callable[[Member], Member]) -> Output:
    network = replace(output.network, members=tuple(map(change, output.network.members)))
    return replace(
        output, network=network, growths=tuple(with_members(one, change, one.spread) for one in output.growths)
    )
