"""Redraw the images of docs/gallery.md: `python tools/draw_gallery.py`."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import (
    load_digits,
    load_wine,
    make_blobs,
    make_circles,
    make_moons,
    make_s_curve,
)
from sklearn.preprocessing import StandardScaler

import nervura
from nervura import SOM, plots
from nervura.syntactic.chromosomes import CLASSIC

IMAGE_DIRECTORY = Path(__file__).parents[1] / "docs" / "images"

wine = load_wine()
scaler = StandardScaler().fit(wine.data)
X, y = scaler.transform(wine.data), np.array(["A", "B", "C"])[wine.target]
som = SOM((8, 11), final_radius=0.7, random_state=0).fit(X)

figure, axes = plt.subplots(3, 3, figsize=(15, 9.5), layout="constrained")
plots.u_matrix(som, axes[0, 0])
plots.hits(som, ax=axes[0, 1])
plots.activation(som, X[0], axes[0, 2])
plots.labels(som, X, y, axes[1, 0])
plots.class_pies(som, X, y, axes[1, 1])
plots.groups(som, 3, axes[1, 2])
plots.color_map(som, axes[2, 0])
plots.trajectory(som, np.linspace(X[0], X[-1], 40), axes[2, 1])
plots.training_curves(som, axes[2, 2])
figure.savefig(IMAGE_DIRECTORY / "cells.png", dpi=80)

planes = plots.component_planes(som, range(6), names=wine.feature_names, scaler=scaler)
planes[0].figure.savefig(IMAGE_DIRECTORY / "planes.png", dpi=80)

figure = plt.figure(figsize=(11, 4.5), layout="constrained")
s_curve = make_s_curve(3000, random_state=0)[0]
plots.lattice_in_space(som, X, figure.add_subplot(121))
plots.lattice_in_space(
    SOM((7, 26), random_state=0).fit(s_curve), s_curve, figure.add_subplot(122, projection="3d")
)
figure.savefig(IMAGE_DIRECTORY / "space.png", dpi=80)

square = np.random.default_rng(0).random((2000, 2))
online_som = SOM((10, 10), lattice="rectangular", training="online", init="random", random_state=0)
ax = plt.figure(figsize=(4.5, 4.5), layout="constrained").add_subplot()
plots.animate_training(online_som, square, ax=ax, n_frames=30).save(
    IMAGE_DIRECTORY / "training.gif", writer="pillow", dpi=70
)

figure, axes = plt.subplots(2, 3, figsize=(15, 8.5), layout="constrained")
blobs, blob_labels = make_blobs(900, centers=4, cluster_std=0.9, random_state=0)
moons, moon_labels = make_moons(700, noise=0.13, random_state=0)
rings = make_circles(2000, noise=0.04, factor=0.5, random_state=0)[0]
plots.prototypes(nervura.LBG(20, random_state=0).fit(blobs), blobs, ax=axes[0, 0])
glvq = nervura.GLVQ(prototypes_per_class=4, random_state=0).fit(moons, moon_labels)
plots.prototypes(glvq, moons, moon_labels, axes[0, 1])
wine_frame = load_wine(as_frame=True).data
plots.relevances(nervura.GLVQ("diagonal", random_state=0).fit(wine_frame, y), axes[0, 2])
plots.graph(nervura.GrowingNeuralGas(random_state=0).fit(rings), rings, axes[1, 0])
plots.graph(nervura.GrowingGrid(random_state=0).fit(moons), moons, axes[1, 1])
plots.boxes(nervura.FuzzyART(0.7).fit(blobs), blobs, axes[1, 2])
figure.savefig(IMAGE_DIRECTORY / "competition.png", dpi=80)

figure = plt.figure(figsize=(15, 12.5), layout="constrained")
axes = [figure.add_subplot(3, 3, i + 1, projection="3d" if i == 5 else None) for i in range(9)]
network = nervura.Backprop(4, random_state=0).fit(moons, moon_labels)
plots.network(nervura.ThresholdNetwork.xor(skip_links=True), axes[0])
plots.network(nervura.Backprop((6, 4), n_epochs=50, random_state=0).fit(X, y), axes[1])
plots.decision_regions(
    nervura.MLPClassifier(random_state=0).fit(blobs, blob_labels), blobs, blob_labels, axes[2]
)
plots.hidden_lines(network, moons, moon_labels, axes[3])
pair, pair_labels = make_blobs(60, centers=[[0, 0, 1], [3, 4, 0]], cluster_std=0.9, random_state=1)
perceptron = nervura.Perceptron(keep_path=True, random_state=0).fit(pair[:, :2], pair_labels)
plots.boundary_path(perceptron, pair[:, :2], pair_labels, axes[4])
plots.separating_plane(nervura.separate(pair, pair_labels), pair, pair_labels, axes[5])
plots.training_curves(network, axes[6])
line = np.linspace(-3, 3, 60)[:, None]
is_in_interval = np.abs(line[:, 0] - 0.3) < 1.2
unit = nervura.Backprop((), init=[[[0.0], [2.0]]], n_epochs=0).fit(line, is_in_interval)
plots.error_surface(unit, line, is_in_interval, [(0, 0, 0)], axes[7], starts=[[-0.5], [0.5]])
corners = [[-3, 6], [3, 6], [6, -6]]
plots.error_surface(
    unit, line, is_in_interval, [(0, 0, 0), (0, -1, 0)], axes[8], starts=corners, rate=20
)
figure.savefig(IMAGE_DIRECTORY / "networks.png", dpi=80)

figure, axes = plt.subplot_mosaic("abc;ddd", figsize=(15, 9), layout="constrained")
digits = load_digits().data[:10] > 7
memory = nervura.Hopfield("projection", random_state=0).fit(digits)
plots.recall(memory, np.where(np.arange(64) < 40, digits[3], np.nan), axes["a"])
plots.capacity(axes["b"])
chromosome = "cbbbabbbbdbbbbabbbcbbbabbbbdbbbbabbb"
plots.outline(chromosome, axes["c"])
plots.tree(nervura.Grammar.from_text(CLASSIC).parse(chromosome), axes["d"])
figure.savefig(IMAGE_DIRECTORY / "memories.png", dpi=80)
