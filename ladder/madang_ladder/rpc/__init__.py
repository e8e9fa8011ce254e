"""The gRPC services: thin layers over the ladder's other packages."""
