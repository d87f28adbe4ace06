"""What training changes, and its past: state, trace, history, timeline, undo, seal, snapshot."""
