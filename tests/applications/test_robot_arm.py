from nervura.applications.robot_arm import measure_position_errors, train_arm_controller


def test_the_trained_controller_reaches_new_targets():
    initial_error, corrected_error = measure_position_errors(train_arm_controller())
    assert initial_error < 0.003
    assert corrected_error < 0.0003
