"""A simulated three-joint arm whose inverse kinematics a map learns from random movements.

The controller observes the hand only through two cameras, as in Ritter, Martinetz and Schulten,
"Topology-conserving maps for learning visuo-motor-coordination", Neural Networks 2, 1989.
"""

from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.maps.regressor import SOMRegressor

_LINK_LENGTHS = 0.4, 0.5, 0.45
_MIN_ANGLES, _MAX_ANGLES = (-0.7, 0.1, -2.0), (0.7, 0.9, -1.0)
"""The limits of the base, shoulder and elbow joints, in radians."""
_CAMERA_POSITIONS = np.array([[2.4, -1.4, 1.1], [2.4, 1.4, 0.9]])
_CAMERA_TARGET = 0.6, 0, 0.4
_UP = 0, 0, 1


class JointAngles(NamedTuple):
    """Joint angles of shape (n, 3): open-loop, and after one step of visual feedback."""

    initial: Floats
    corrected: Floats


def compute_joint_positions(angles: Floats) -> Floats:
    """Return the (n, 4, 3) positions of base, shoulder, elbow and hand for (n, 3) `angles`."""
    base, shoulder, elbow = angles.T
    elevations = np.array([np.full(len(angles), np.pi / 2), shoulder, shoulder + elbow]).T
    radii, heights = (
        np.pad((components * _LINK_LENGTHS).cumsum(axis=1), ((0, 0), (1, 0)))
        for components in (np.cos(elevations), np.sin(elevations))
    )
    return np.dstack([radii * np.cos(base)[:, None], radii * np.sin(base)[:, None], heights])


def project_to_cameras(points: Floats) -> Floats:
    """Return the (n, 4) image coordinates of (n, 3) `points` in two pinhole cameras."""
    image_coordinates = []
    for position in _CAMERA_POSITIONS:
        optical_axis = np.subtract(_CAMERA_TARGET, position)
        basis = np.linalg.qr(np.column_stack([optical_axis, _UP, np.cross(optical_axis, _UP)]))[0]
        camera_coordinates = (points - position) @ basis
        image_coordinates.append(camera_coordinates[:, 1:] / camera_coordinates[:, :1])
    return np.hstack(image_coordinates)


def sample_joint_angles(n_trials: int, seed: int) -> tuple[Floats, Floats]:
    """Return `n_trials` uniformly random joint angles, and the hand position for each."""
    angles = np.random.default_rng(seed).uniform(_MIN_ANGLES, _MAX_ANGLES, (n_trials, 3))
    return angles, compute_joint_positions(angles)[:, -1]


def train_arm_controller(n_trials: int = 30_000, seed: int = 0) -> SOMRegressor:
    """Fit a 4 x 7 x 12 map from the hand's image coordinates to the joint angles."""
    angles, hand_positions = sample_joint_angles(n_trials, seed)
    model = SOMRegressor((4, 7, 12), lattice="rectangular", final_radius=0.3, random_state=seed)
    return model.fit(project_to_cameras(hand_positions), angles)


def predict_joint_angles(model: SOMRegressor, targets: Floats) -> JointAngles:
    """Return the angles that move the hand to (n, 3) `targets`, using only camera coordinates."""
    target_images = project_to_cameras(targets)
    angles = model.predict(target_images)
    image_errors = target_images - project_to_cameras(compute_joint_positions(angles)[:, -1])
    jacobians = model.slopes_[model.nearest(target_images).units[:, 0]]
    return JointAngles(angles, angles + np.einsum("ijk,ik->ij", jacobians, image_errors))


def measure_position_errors(model: SOMRegressor, seed: int = 1) -> tuple[float, float]:
    """Return the mean initial and corrected errors on new targets, per workspace diameter."""
    _, targets = sample_joint_angles(2000, seed)
    diameter = np.linalg.norm(targets[:500, None] - targets, axis=2).max()
    initial_error, corrected_error = (
        np.linalg.norm(compute_joint_positions(angles)[:, -1] - targets, axis=1).mean()
        for angles in predict_joint_angles(model, targets)
    )
    return float(initial_error / diameter), float(corrected_error / diameter)
