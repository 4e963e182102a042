"""The mathematics: objectives, certificates, ground truth and solvers."""
