"""Speed and accuracy of the perceptron family."""
