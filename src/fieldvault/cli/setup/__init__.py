"""`vault setup`: from nothing to done, and back."""
