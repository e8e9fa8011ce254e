"""The gRPC services: thin layers over `actions` and the dispatcher."""
