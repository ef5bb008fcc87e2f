"""A genetic algorithm over weights that are non-negative and sum to 1."""

from collections.abc import Callable

import numpy as np

POPULATION = 100
ELITE = 5
CROSSOVER_SHARE = 0.8
STALL_GENERATIONS = 25


def evolve(
    fitness: Callable[[np.ndarray], np.ndarray], shape: tuple[int, ...], generations: int
) -> np.ndarray:
    """The fittest weights found. `fitness` rates a stack of them; the last axis sums to 1."""
    random = np.random.default_rng(0)
    population = random.dirichlet(np.full(shape[-1], 0.1), (POPULATION, *shape[:-1]))
    rating, history = fitness(population), []
    for generation in range(generations):
        history.append(rating.max())
        if generation >= STALL_GENERATIONS and history[-1] - history[-STALL_GENERATIONS] < 1e-6:
            break
        contestants = random.integers(POPULATION, size=(2, POPULATION - ELITE, 3))
        winners = np.take_along_axis(contestants, rating[contestants].argmax(2)[..., None], 2)
        mother, father = population[winners[..., 0]]
        mix = random.uniform(-0.25, 1.25, (len(mother), *shape[:-1], 1))
        mutant = mother * random.lognormal(0, 0.5, mother.shape)
        mutant += random.dirichlet(np.full(shape[-1], 0.05), mother.shape[:-1]) * 0.1
        crossed = np.arange(len(mother)) < CROSSOVER_SHARE * len(mother)
        mutant[crossed] = np.maximum(mix * mother + (1 - mix) * father, 0)[crossed]
        children = mutant / mutant.sum(axis=-1, keepdims=True)
        elite = np.argsort(-rating, kind="stable")[:ELITE]
        population = np.concatenate([population[elite], children])
        rating = np.append(rating[elite], fitness(children))
    return population[rating.argmax()]


def average_precision(scores: np.ndarray, positives: np.ndarray) -> float:
    """scikit-learn's figure, from one plain sort: the search needs it 10,000 times."""
    hits = np.sort(scores[positives])
    ranked_above = len(scores) - np.searchsorted(np.sort(scores), hits)
    return float(np.mean((len(hits) - np.searchsorted(hits, hits)) / ranked_above))
