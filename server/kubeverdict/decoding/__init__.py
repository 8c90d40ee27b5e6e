"""JSON, YAML, Struct and Kubernetes protobuf, read into the mirrors. Private."""
