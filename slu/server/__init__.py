"""The server: JSON over HTTP, and the intent protocol of Wyoming."""
