"""The gRPC server around the engine: health, reflection, metrics, TLS and shutdown.

This package is private. Its flags, metrics and logs are the interface: see docs/server.md.
"""
