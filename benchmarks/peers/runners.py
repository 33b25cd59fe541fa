"""The peers at their own defaults. This module runs in their environment, without nervura.

    python -m benchmarks.peers.runners FUNCTION_NAME DATA_DIRECTORY

Each `prepare_` function takes the data and returns two functions: the one to time, and one that
converts its result to the output that is scored. An external program returns an `ExternalResult`.
"""

import ctypes
import itertools
import subprocess
import sys
import tempfile

import numpy as np

from benchmarks.harness.timing import ExternalResult, time_round, time_runs


def _prepare_map(data, fit_peer):
    X, side_length = data["X"], int(data["side_length"])
    return lambda seed: fit_peer(X, side_length, seed), lambda weights: np.reshape(
        weights, (side_length * side_length, -1)
    )


def prepare_fastersom(data):
    from fastersom import SOM

    def fit_peer(X, side_length, seed):
        return SOM(side_length, side_length, random_state=seed, device="cpu").fit(X).weights_

    return _prepare_map(data, fit_peer)


def prepare_numbasom(data):
    from numbasom import SOM

    return _prepare_map(
        data, lambda X, side_length, seed: SOM((side_length, side_length)).train(X, len(X))
    )


def prepare_minisom(data):
    from minisom import MiniSom

    def fit_peer(X, side_length, seed):
        som = MiniSom(side_length, side_length, X.shape[1], random_seed=seed)
        som.train(X, len(X), random_order=True)
        return som.get_weights()

    return _prepare_map(data, fit_peer)


OLVQ1 = """
read <- function(name) as.matrix(read.table(file.path(commandArgs(TRUE)[1], name)))
X <- read("X"); y <- factor(read("y")); X_test <- read("X_test")
start <- list(x = read("prototypes"), cl = factor(read("prototype_labels")))
seconds <- system.time(codebook <- class::olvq1(X, y, start, niter = 160000))[["elapsed"]]
cat(seconds, as.character(class::lvqtest(codebook, X_test)))
"""


def prepare_r_olvq1(data):
    def run(seed):
        with tempfile.TemporaryDirectory() as directory:
            for name, values in data.items():
                np.savetxt(f"{directory}/{name}", values)
            output_fields = subprocess.check_output(["Rscript", "-e", OLVQ1, directory]).split()
        return ExternalResult(float(output_fields[0]), np.array(output_fields[1:], int))

    return run, lambda external: external.result


def prepare_artlib_fuzzy(data):
    from artlib import FuzzyART

    def run(seed):
        model = FuzzyART(0.7, 0.001, 1.0)
        return model.fit(model.prepare_data(data["X"].astype(float)))

    return run, lambda model: np.array(model.W)


def _fit_artmap(data):
    from artlib import FuzzyARTMAP

    model = FuzzyARTMAP(0.75, 0.001, 1.0, backend="c++")
    return model.fit(model.prepare_data(data["X"].astype(float)), data["y"])


def _predict_artmap(model, data):
    X = np.clip(data["X_test"], data["X"].min(axis=0), data["X"].max(axis=0))
    return model.predict(model.prepare_data(X.astype(float)))


def prepare_artlib_artmap(data):
    return lambda seed: _fit_artmap(data), lambda model: _predict_artmap(model, data)


def prepare_artlib_artmap_predict(data):
    model = _fit_artmap(data)
    return lambda seed: _predict_artmap(model, data), lambda predictions: predictions


def prepare_faiss_kmeans(data):
    import faiss

    def run(seed):
        model = faiss.Kmeans(data["X"].shape[1], int(data["n_units"]), niter=10, seed=seed)
        model.train(data["X"])
        model.assign(data["X"])
        return model.centroids

    return run, lambda prototypes: prototypes


def prepare_faiss_search(data):
    import faiss

    return lambda seed: faiss.knn(data["X"], data["prototypes"], 1)[1][:, 0], lambda units: units


def _predict_test_rows(model, data):
    return model.predict(data["X_test"])


def prepare_sklearn_perceptron(data):
    from sklearn.linear_model import Perceptron

    def run(seed):
        model = Perceptron(max_iter=5, tol=None, random_state=seed)
        return model.fit(data["X"], data["y"])

    return run, lambda model: _predict_test_rows(model, data)


def _fit_sklearn_mlp(data, seed):
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(random_state=seed)
    if "hidden_layer_sizes" in data:
        layer_sizes, n_epochs, batch_size = (
            tuple(data["hidden_layer_sizes"]),
            int(data["n_epochs"]),
            int(data["batch_size"]),
        )
        model.set_params(hidden_layer_sizes=layer_sizes, max_iter=n_epochs, batch_size=batch_size)
    return model.fit(data["X"], data["y"])


def prepare_sklearn_mlp(data):
    return lambda seed: _fit_sklearn_mlp(data, seed), lambda model: _predict_test_rows(model, data)


def prepare_sklearn_one_row(data):
    model, rows = _fit_sklearn_mlp(data, 0), data["X_test"][:, None]
    return lambda seed: [model.predict(row)[0] for row in rows], np.array


def prepare_torch_mlp(data):
    import torch

    X, y = torch.from_numpy(data["X"]), torch.from_numpy(data["y"])

    def run(seed):
        torch.manual_seed(seed)
        sizes = [X.shape[1], *data["hidden_layer_sizes"], int(y.max()) + 1]
        layers = [(torch.nn.Linear(*pair), torch.nn.ReLU()) for pair in itertools.pairwise(sizes)]
        model = torch.nn.Sequential(*list(itertools.chain(*layers))[:-1])
        optimizer = torch.optim.Adam(model.parameters(), fused=True)
        for _ in range(data["n_epochs"]):
            for rows in torch.randperm(len(X)).split(int(data["batch_size"])):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(model(X[rows]), y[rows]).backward()
                optimizer.step()
        return model

    return run, lambda model: model(torch.from_numpy(data["X_test"])).argmax(1).numpy()


def prepare_fann_backprop(data):
    fann, pointer, c_float = ctypes.CDLL("libfloatfann.so.2"), ctypes.c_void_p, ctypes.c_float
    fann.fann_create_standard.restype = fann.fann_read_train_from_file.restype = pointer
    fann.fann_run.restype = ctypes.POINTER(c_float * 26)
    with tempfile.NamedTemporaryFile() as file:
        table = np.hstack([data["X"], np.eye(26)[data["y"]]])
        np.savetxt(file.name, table, header=f"{len(table)} 16 26", comments="")
        rows = pointer(fann.fann_read_train_from_file(file.name.encode()))

    def run(seed):
        network = pointer(fann.fann_create_standard(3, 16, 64, 26))
        fann.fann_set_training_algorithm(network, 0)  # FANN_TRAIN_INCREMENTAL
        for _ in range(10):
            fann.fann_train_epoch(network, rows)
        return network

    def get_output(network):
        return np.array(
            [np.argmax(fann.fann_run(network, x.ctypes).contents) for x in data["X_test"]]
        )

    return run, get_output


def prepare_hopfield_package(data):
    from hopfieldnetwork import HopfieldNetwork

    memory = HopfieldNetwork(data["patterns"].shape[1])
    for pattern in data["patterns"]:
        memory.train_pattern(pattern)

    def recall_pattern(cue):
        memory.set_initial_neurons_state(cue.copy())
        memory.update_neurons(0, "async", run_max=True)
        return memory.S

    return lambda seed: [recall_pattern(cue) for cue in data["cues"]], np.array


def prepare_nltk_viterbi(data):
    import nltk

    parser = nltk.ViterbiParser(nltk.PCFG.fromstring(str(data["grammar"])), max_time=None)
    return lambda seed: next(parser.parse(list(str(data["string"])))), lambda tree: tree.pformat(
        10**6
    )


if __name__ == "__main__":
    name, directory = sys.argv[1:]
    reply_stream, sys.stdout = sys.stdout, sys.stderr
    run, get_output = globals()[name](dict(np.load(f"{directory}/data.npz")))
    np.save(
        f"{directory}/results.npy", [get_output(result) for result in time_runs(run, max_runs=5)[1]]
    )
    print("Ready", file=reply_stream, flush=True)
    for _ in sys.stdin:
        print(time_round(run), file=reply_stream, flush=True)
