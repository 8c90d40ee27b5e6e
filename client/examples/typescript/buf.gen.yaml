version: v2
inputs:
  - directory: ../../../proto
clean: true
plugins:
  - local: protoc-gen-ts_proto
    out: gen
    strategy: all
    opt:
      - outputServices=grpc-js
      - stringEnums=true
