"""What each kind of work needs of an accelerator, and when."""
