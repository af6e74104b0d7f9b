"""The vault at the prompt: the picker, completion and the editor."""
