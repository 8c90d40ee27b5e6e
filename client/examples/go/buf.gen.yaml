version: v2
inputs:
  - directory: ../../../proto
clean: true
managed:
  enabled: true
  override:
    # The protos name no Go package, so the stubs can live in any module.
    - file_option: go_package_prefix
      value: example.com/controller/gen
plugins:
  - local: [go, tool, protoc-gen-go]
    out: gen
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: gen
    opt: paths=source_relative
