from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    grow: float = 0.4
    rounds: int = 3
    reuse: int = 10
    hyper: int = 1
    patience: int = 3
    most: int = 64
    knots: int = 64
    nu_form: float = 2.0
    nu_own: float = 3.0
    nu_input: float = 0.3
    a_input: float = 0.01
    nu_tie: float = 0.0
    a_tie: float = 0.01
    prune: float = 0.01
    merge: float = 0.5
    negl: float = 0.1
    gfloor: float = 0.1
    lind: float = 1e-3
    damping: float = 1e-2
    tol: float = 1e-3
    warps: int = 1
    curves: int = 1
    products: int = 1
    bar: float = 4.0
    comp: float = 0.3
    sharp: tuple = (2.0, 8.0)
    cuts: tuple = (0.2, 0.5, 0.8)
    randoms: int = 2
    rows: int = 384
    relfloor: float = 0.03
    ridge: float = 1.0
    gmin: float = 0.1
    jitter: float = 0.0
    half: int = 0
    outliers: float = 0.0
    crit: float = 1.0
    hp: float = 1.0
    first: int = 1
    bias: float = 4.0
    wpref: float = 1.0
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
