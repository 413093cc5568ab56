"""Reading pictures with a trained model, and exporting one."""
