"""What users can ask of a site, as plain blocking calls that check the caller's role themselves.

The gRPC services and the web site are both thin layers over these.
"""
