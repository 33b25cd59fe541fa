"""The registry of benches, keyed by name, in the order of the page's tabs."""

from nervura.lab.bench import Bench
from nervura.lab.benches.grammar import GrammarBench
from nervura.lab.benches.memory import MemoryBench
from nervura.lab.benches.multilayer import MultilayerBench
from nervura.lab.benches.neuron import NeuronBench
from nervura.lab.benches.perceptron import PerceptronBench
from nervura.lab.benches.prototypes import PrototypeBench
from nervura.lab.benches.regions import RegionBench
from nervura.lab.benches.self_organization import SelfOrganizationBench

_BENCH_TYPES: list[type[Bench]] = [
    NeuronBench,
    PerceptronBench,
    MultilayerBench,
    RegionBench,
    SelfOrganizationBench,
    PrototypeBench,
    MemoryBench,
    GrammarBench,
]
BENCHES = {bench_type.name: bench_type for bench_type in _BENCH_TYPES}
