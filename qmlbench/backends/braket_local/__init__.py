"""Amazon Braket's local simulator as a backend."""
