"""What the network answers: its decision boundary, confusion matrix and predictions."""
