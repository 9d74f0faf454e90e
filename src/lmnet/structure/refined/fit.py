"""One tree on its way: refine it, weigh it, offer it new parts, split it."""

import math
from collections.abc import Iterator

import numpy as np

from lmnet.estimation.evidence import Posterior, gain_of_group
from lmnet.estimation.levenberg import minimise
from lmnet.network import Stage
from lmnet.structure.refined.objective import Objective, Sheet
from lmnet.structure.refined.prior import BANDS, GATE, STEP, Prior, band_of
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.splits import best_split, depth_first, leaf_validities
from lmnet.structure.refined.tree import Tree, parameters


class Fit:
    def __init__(self, task, block, local, seed, s) -> None:
        self.task, self.s = task, s
        self.space = Space.of(task, task.terms(local), block, s.knots)
        self.sheet, self.weights = Sheet(block, self.space), block.weights
        self.random = np.random.default_rng(seed)
        self.count = len(block.y)
        F = len(block.features)
        self.terms = np.array([[*(j + 1 for j in t), 0, 0][:2] for t in self.space.terms]).T
        self.tree = Tree(F, np.zeros(0, np.int64), np.zeros(0), parameters(F, *self.terms))
        self.prior = Prior(F, s)
        self.noise, self.order, self.damping = 0.1, None, s.damping
        self.bendable = [j for j in range(F) if j not in task.two_level]

    def weigh(self, curvature, gradient, loss, values, times=1):
        for _ in range(times):
            variances = self.prior.variances()
            posterior = Posterior.of(curvature, variances, self.noise)
            self.effective = posterior.determined.sum()
            if self.s.x:
                step = posterior.solve(gradient / self.noise - values / variances)
            else:
                step = 0
            self.prior.update(values + step, posterior.determined)
            self.noise = max(loss / max(self.count - self.effective, 1.0), 1e-22)
        return posterior, variances

    def refine(self, rounds):
        s, tree = self.s, self.tree
        self.prior.bind(tree)
        objective = Objective(tree, self.sheet, self.weights, self.order)
        values = tree.values
        table = tree.parameters
        curved = tree.in_gate | (table["form"] < tree.root)
        self.damping = s.damping
        for index in range(rounds):
            objective.negligible = s.negl * self.noise / self.prior.variances()
            curvature, gradient, loss = objective.linearise(values)
            if index:
                self.weigh(curvature, gradient, loss, values, s.hyper)
            diagonal = curvature.diagonal()
            floor = np.where(curved, s.gfloor * diagonal[curved].mean() if curved.any() else 0, (s.lind - 1) * diagonal)
            done = minimise(objective, values, steps=1, prior=self.noise / self.prior.variances(), damping=self.damping,
                            tolerance=s.tol, floor=floor, slope=objective.slope, reuse=s.reuse)
            values, self.damping = done.parameters, min(done.damping, 1.0)
        tree.parameters["value"] = values
        self.residuals, self.features = objective.state(values)

    def candidates(self):
        s, tree, F = self.s, self.tree, self.tree.n_features
        table = tree.parameters
        groups = []
        for j in self.bendable:
            count = self.space.curves(j).count
            for form, allowed in ((j, s.warps and tree.n_leaves > 1), (F, s.curves)):
                if not allowed:
                    continue
                have = set(band_of(table["curve"][(table["form"] == form) & (table["first"] == j + 1) & (table["curve"] >= 0)]).tolist())
                missing = [b for b in range(BANDS) if b not in have and 2**b - 1 < count and b <= max(have, default=0) + 2]
                for band in missing[-2:] if have else missing[:2]:
                    groups.append(parameters(form, j + 1, 0, np.arange(2**band - 1, min(count, 2 ** (band + 1) - 1))))
        if s.products and F:
            u = self.features[1:]
            e = self.weights * self.residuals
            score = ((u * e) @ u.T) ** 2 / ((u * u * self.weights) @ (u * u).T + 1e-300)
            have = table[(table["form"] == F) & (table["second"] > 0)]
            score[have["first"] - 1, have["second"] - 1] = 0
            two = list(self.task.two_level)
            score[two, two] = 0
            score = np.triu(score)
            for code in np.argsort(-score.ravel())[:16]:
                a, b = divmod(code, F)
                if score[a, b] > 0:
                    groups.append(parameters(F, a + 1, b + 1, centre=(u[a] * u[b]) @ self.weights / self.count))
        return groups

    def assess(self):
        s, tree = self.s, self.tree
        groups = self.candidates()
        wide = tree.adding(*groups)
        P = len(tree.parameters)
        objective = Objective(wide, self.sheet, self.weights, self.order)
        objective.negligible[:P] = s.negl * self.noise / self.prior.variances()
        curvature, gradient, loss = objective.linearise(wide.values)
        values, noise, cost = tree.values, self.noise, self.prior.cost()
        posterior, variances = self.weigh(curvature[:P, :P], gradient[:P], loss, values)
        self.loss, self.root = loss, posterior.root
        self.evidence = self.count / 2 * math.log(noise) + loss / noise / 2 + (values**2 / variances).sum() / 2 + posterior.occam
        self.cost = cost
        self.determined = posterior.determined
        cross = curvature[P:, :P] @ posterior.root / noise
        left = gradient[P:] / noise - cross @ ((gradient[:P] / noise - values / variances) @ posterior.root)
        own = curvature[P:, P:]
        own = (own + np.tril(own, -1).T) / noise - cross @ cross.T
        self.offers = groups, own, left

    def accept(self, rival):
        s = self.s
        groups, own, left = self.offers
        ends = np.cumsum([0, *map(len, groups)])
        spans = [slice(a, b) for a, b in zip(ends, ends[1:])]
        pref = [s.wpref if g["form"][0] < self.tree.root else 1.0 for g in groups]
        gains = np.array([gain_of_group(own[p, p], left[p])[0] for p in spans]) * pref
        bar = max(s.bar, s.comp * max(rival, gains.max(initial=0)))
        taken = []
        for index in np.argsort(-gains):
            if gains[index] < bar:
                break
            p, group = spans[index], groups[index]
            gain, variance = gain_of_group(own[p, p], left[p])
            if gain * pref[index] < bar:
                continue
            solved = np.linalg.solve(own[p, p] + np.eye(len(group)) / variance, own[p])
            left, own = left - left[p] @ solved, own - own[:, p] @ solved
            if group["curve"][0] >= 0:
                self.prior.bands[int(group["form"][0] == self.tree.root), group["first"][0], band_of(group["curve"][:1])[0]] = variance
            else:
                group["own_variance"] = variance
            taken.append(group)
        return taken, gains.max(initial=0)

    def prune(self):
        s, tree = self.s, self.tree
        table = tree.parameters
        by_form = np.bincount(table["form"], self.determined, tree.n_forms)
        twigs = tree.twigs()
        idle = twigs[by_form[tree.root + 1 + 2 * twigs] < s.merge]
        stays = (table["first"] == 0) | ((table["form"] == tree.root) & (table["second"] == 0) & (table["curve"] < 0))
        small = table["value"] ** 2 < 10 * s.prune * self.prior.variances()
        tree = tree.keeping(stays | (self.determined > s.prune) | ~small)
        self.tree, forms = tree.merged(idle)
        self.prior.forms = self.prior.forms[forms]

    def grow(self, most):
        s = self.s
        self.prune()
        tree = self.tree
        validity = leaf_validities(tree, self.features)
        self.order = np.argsort(np.argsort(depth_first(tree.splits))[validity.argmax(axis=0)], kind="stable")
        wanted = min(most - tree.n_leaves, math.ceil(s.grow * tree.n_leaves))
        energy = validity @ (self.weights * self.residuals**2)
        leaves = np.argsort(-energy)[: 2 * wanted + 2]
        relevance = self.prior.relevance()
        found = [best_split(leaf, validity[leaf], self.features, self.residuals, self.weights, self.terms,
                            self.task.schedule + 1, relevance, self.noise, self.random, s) for leaf in leaves.tolist()]
        found = sorted((f for f in found if f), key=lambda f: -f.gain)[:wanted]
        rival = found[0].gain / self.noise / 2 if found else 0
        taken, best = self.accept(rival)
        if best > s.bar and taken and s.y:
            found = [f for f in found if f.gain / self.noise / 2 > s.y * best]
        if taken and tree.n_leaves == 1 and self.first < s.first:
            self.first += 1
            found = []
        tree = tree.adding(*taken)
        old = len(tree.parameters)
        forms = tree.n_forms
        for f in found:
            if f.gain >= s.gmin * found[0].gain * 0.1:
                tree = tree.split(f.leaf, f.share, f.step, f.gate)
        self.tree = tree
        prior = self.prior
        prior.bind(tree)
        new = tree.parameters[old:]
        if len(new):
            # A new split starts under a prior that is wide enough for its first guess.
            squares = new["value"] ** 2
            variances = prior.variances()[old:]
            index = new["form"] - forms
            sloped = (new["first"] > 0) | (index % 2 == 0)
            ratio = np.bincount(index, squares * sloped) / np.bincount(index, variances * sloped)
            prior.forms[forms:] = np.maximum(ratio, 1.0) if tree.n_leaves > 2 else ratio.clip(1e-12)
            new["own_variance"] = np.maximum(1.0, squares / prior.variances()[old:])
        return bool(len(new) or taken)

    def stages(self) -> Iterator[Stage]:
        s = self.s
        most = self.task.max_models or s.most
        self.first = 0
        for _ in range(60):
            self.refine(s.rounds)
            self.assess()
            N, k = self.count, self.effective
            gcv = N / 2 * math.log(max(self.loss, 1e-300) / N) - N * math.log(max(1 - k / N, 1e-3))
            self.gcv = gcv
            criterion = s.crit * (self.evidence + s.hp * self.cost - N / 2) + (1 - s.crit) * gcv
            yield Stage(self.space.member(self.tree), k, math.sqrt(self.loss / N), criterion)
            if self.tree.n_leaves >= most or not self.grow(most):
                return
