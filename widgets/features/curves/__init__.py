"""The loss, the accuracy and the quantization error against epochs."""
